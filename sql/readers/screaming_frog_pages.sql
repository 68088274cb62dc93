-- One raw fetch per row with an address. A tree view's folder rows have none.
with addressed as (
    select
        *,
        coalesce(url, final_url) as address,
        nullif(as_target(redirect_url), '') as target,
        concat(status_text, ' ', not_indexable_reason, ' ', redirect_type) as remarks,
        starts_with(problem, '`indexable`') as is_foreign,
        -- Only a page that loaded is parsed, so the empty title of any other says nothing.
        not damaged and if(has_status, status between 200 and 299, true) is true as is_parsed
    from cells
    where coalesce(url, final_url) is not null
),

classified as (
    select
        *,
        -- The crawler makes up a 307 where HSTS keeps it from asking.
        (status = 307 and remarks ilike '%hsts%') is true as is_made_up,
        (status between 200 and 299 and remarks not ilike '%javascript%') is true as may_refresh,
        -- If the Indexability cell is in an unknown language, a page is indexable when it has no reason not to be.
        coalesce(indexable, if(is_foreign, not_indexable_reason = '', null)) as own_indexable
    from addressed
)

select
    $first_position + row_number() over () - 1 as position,
    address as url,
    case
        when only_measurements then 'measurement'
        when status = 0 then if(remarks ilike '%robots%', 'blocked', 'failed')
        else 'answer'
    end as outcome,
    -- The crawler's local time: the export names no zone.
    as_time(crawl_time) as fetched_at,
    if(status = 0 or is_made_up, null, status) as status,
    (status != 0 and not is_made_up) is true as status_known,
    nullif(content_type, '') as content_type,
    if(coalesce(status between 300 and 399, true), target, null) as location,
    if(may_refresh, target, null) as refresh,
    if(may_refresh, meta_refresh, null) as meta_refresh,
    redirect_url is not null or damaged as redirects_known,
    if(header_robots is null, null, concat_ws(chr(10), header_robots, nullif(header_robots_2, ''))) as header_robots,
    if(
        is_parsed and meta_robots is not null,
        concat_ws(chr(10), meta_robots, nullif(meta_robots_2, ''), nullif(meta_robots_3, '')),
        null
    ) as meta_robots,
    as_target(header_canonical) as header_canonical,
    if(is_parsed, as_target(canonical_url), nullif(as_target(canonical_url), '')) as html_canonical,
    own_indexable,
    own_indexable is not null as own_indexable_known,
    nullif(lower(not_indexable_reason), '') as own_reason,
    if(is_parsed, ${field}, nullif(trim(${field}), '')) as ${field},
    lcp_ms,
    composite,
    -- PageSpeed runs Lighthouse once.
    coalesce(lcp_ms, composite) is not null as single_run,
    if(is_foreign, null, problem) as problem
from classified
