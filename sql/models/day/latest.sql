-- One row per canonical URL: the fetch that counts.
-- What it could not know comes from the next fetch with the same status, and measurements are pooled.
with repeated as materialized (
    select url_key from chunk_pages group by url_key having count(*) > 1
),

chunk_days as (
    select chunk_version, day_order from chunks
),

ranked as materialized (
    select
        *,
        row_number() over by_preference as preference,
        outcome = 'answer' and coalesce(status = first_value(status) over by_preference, true) as agrees,
        max(if(coalesce(lcp_ms, composite) is null, null, day_order)) over (partition by url_canonical) as measured_on,
        coalesce(bool_or(device = 'mobile') over (partition by url_canonical, day_order), false) as has_mobile,
        -- Only the latest day's measurements are pooled, and of those the mobile ones if there are any.
        day_order = measured_on and not (has_mobile and coalesce(device, '') = 'desktop') as is_pooled
    from seen
    inner join chunk_days using (chunk_version)
    semi join repeated using (url_key)
    window by_preference as (
        partition by url_canonical
        order by
            list_position(['answer', 'failed', 'blocked', 'measurement'], outcome) asc,
            coalesce(fetch_dest, 'document') = 'document' desc,
            coalesce(location, '') != url_canonical desc,
            status_known desc,
            day_order desc,
            fetched_at desc nulls last,
            chunk_order desc,
            -- The order of a table's undated rows means nothing, so their values decide.
            if(fetched_at is null, 0, position) desc,
            [location, refresh, status::varchar, own_indexable::varchar, html_canonical] asc,
            ${field} asc,
            [meta_noindex::varchar, header_noindex::varchar, own_reason, content_type, url] asc,
            position desc
    )
),

pooled as (
    select
        url_canonical,
        arg_min(${field}, preference) filter (agrees) as ${field},
        arg_min(html_canonical, preference) filter (agrees) as html_canonical,
        arg_min(meta_noindex, preference) filter (agrees) as meta_noindex,
        arg_min(header_noindex, preference) filter (agrees) as header_noindex,
        arg_min(own_indexable, preference) filter (agrees) as other_indexable,
        arg_min(links_version, preference) filter (agrees) as links_version,
        arg_min(links_position, preference) filter (agrees) as links_position,
        median(lcp_ms) filter (is_pooled) as lcp_ms,
        median(composite) filter (is_pooled) as composite,
        greatest(max(lcp_ms) filter (is_pooled) - min(lcp_ms) filter (is_pooled), max(lcp_spread))
            as lcp_spread,
        greatest(max(composite) filter (is_pooled) - min(composite) filter (is_pooled), max(score_spread))
            as score_spread,
        max(device) filter (is_pooled is not false) as device,
        list(single_run) filter (is_pooled and coalesce(lcp_ms, composite) is not null) = [true] as single_run
    from ranked
    group by url_canonical
)

select * from seen anti join repeated using (url_key)

union all by name

select
    ranked.* exclude (
        ${field},
        url_canonical, html_canonical, meta_noindex, header_noindex, links_version,
        links_position, lcp_ms, composite, lcp_spread, score_spread, device, single_run,
        preference, agrees, day_order, measured_on, has_mobile, is_pooled
    ),
    pooled.*
from ranked
inner join pooled using (url_canonical)
where preference = 1
