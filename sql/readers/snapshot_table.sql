-- One raw fetch per row, and before it a redirect where the row's `url` is not its `final_url`.
with addressed as (
    select
        *,
        coalesce(final_url, url) as address,
        has_status and status_known is not false as is_status_known,
        has_indexable and indexable_known is not false as is_indexable_known,
        (url != final_url) is true as is_redirected
    from cells
    where coalesce(final_url, url) is not null
),

steps as (
    select
        *,
        is_redirected and (status between 300 and 399) is true as status_is_the_redirects,
        unnest(if(is_redirected and not only_measurements, [false, true], [true])) as is_page
    from addressed
)

select
    $first_position + row_number() over () - 1 as position,
    if(is_page, address, url) as url,
    if(only_measurements, 'measurement', 'answer') as outcome,
    if(is_status_known and is_page != status_is_the_redirects, status, null) as status,
    is_status_known and is_page != status_is_the_redirects as status_known,
    if(is_page, null, address) as location,
    has_url and has_final_url and not only_measurements as redirects_known,
    case when is_page and header_noindex then 'noindex' when is_page and not header_noindex then '' end
        as header_robots,
    case when is_page and meta_noindex then 'noindex' when is_page and not meta_noindex then '' end as meta_robots,
    if(is_page and canonical_known is not false, as_target(canonical_url), null) as html_canonical,
    case when is_page and canonical_in_header then html_canonical when is_page and not canonical_in_header then '' end
        as header_canonical,
    if(is_page and is_indexable_known, indexable, null) as own_indexable,
    is_page and is_indexable_known as own_indexable_known,
    if(is_page, nullif(not_indexable_reason, ''), null) as own_reason,
    if(is_page and ${field}_known is not false, ${field}, null) as ${field},
    if(is_page, lcp_ms, null) as lcp_ms,
    if(is_page, composite, null) as composite,
    if(is_page, lcp_spread, null) as lcp_spread,
    if(is_page, score_spread, null) as score_spread,
    if(is_page and lower(trim(device)) in ('mobile', 'desktop'), lower(trim(device)), null) as device,
    is_page and single_run is true as single_run,
    if(is_page, problem, null) as problem
from steps
