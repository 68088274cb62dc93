-- One row per finding, in no order.
-- A page that breaks loses rank by it, so what is at stake is the higher of its ranks in the two crawls.
with both_ranks as not materialized (
    select normid, pagerank, link_score, indexed from ranks
    union all
    select normid, pagerank, link_score, indexed from previous_ranks
),

link_findings as (
    select
        url,
        url_normid,
        'broken_link' as kind,
        status::varchar as value_now,
        count(*) as pages,
        min_by(src, (-round(coalesce(ranks.link_score, 0), 1), src), 20) as linked_from
    from broken_link_rows
    left join ranks on broken_link_rows.src_normid = ranks.normid
    group by url, url_normid, status
),

unranked as materialized (
    select * from page_findings
    union all by name
    select * from redirect_findings
    union all by name
    select * from link_findings
    union all by name
    select url, url_normid, 'respelled' as kind, url as value_before, moved_url as value_now
    from diff_rows
    where reason = 'respelled' and presence = 'disappeared'
),

stakes as materialized (
    select normid, max(pagerank) as pagerank, max(link_score) as link_score
    from both_ranks
    where normid in (select unnest([url_normid, target_normid]) from unranked)
    group by normid
),

ranked as (
    select
        unranked.*,
        coalesce(own.pagerank, target.pagerank) as pagerank,
        coalesce(own.link_score, target.link_score) as link_score
    from unranked
    left join stakes as own on unranked.url_normid = own.normid
    left join stakes as target on unranked.target_normid = target.normid
),

-- However many pages were respelled, it is one finding, shown by the page that matters most.
folded as (
    select * from ranked where kind != 'respelled'
    union all by name
    select * replace (count(*) over () as pages, sum(pagerank) over () as pagerank)
    from ranked
    where kind = 'respelled'
    qualify row_number() over (order by ranked.pagerank desc nulls last, url asc) = 1
),

-- Importance is judged before the damage, where the previous crawl has ranks.
standing as not materialized (
    select normid, pagerank, indexed from previous_ranks
    union all
    select normid, pagerank, indexed from ranks where not exists (select 1 from previous_ranks)
),

-- The 20 best ranked pages, or the best 1% if that is more. The margins allow for rounding in equal ranks.
best as (
    select pagerank from standing
    where indexed and pagerank > (select min(pagerank) * 1.001 from standing)
    order by pagerank desc
    limit (select greatest(20, count(*) // 100) from standing where indexed)
),

important as (
    select normid from standing where pagerank >= (select min(pagerank) * 0.999 from best)
),

judged as (
    select
        *,
        url_normid in (select normid from important) or target_normid in (select normid from important)
        or regexp_matches(url, '^https?://[^/]*/$') as is_important
    from folded
)

select
    kind,
    direction,
    case
        when direction != 'worse' or tentative then 'info'
        when urgent and is_important then 'critical'
        else 'warning'
    end as severity,
    label,
    url,
    value_before,
    value_now,
    coalesce(pages, 1) as pages,
    linked_from,
    pagerank,
    link_score,
    segment_of(url) as segment,
    tentative is true as tentative,
    urgent
from judged
left join finding_kinds using (kind)
where if(label is null, error('The kind of finding ' || kind || ' is not declared in finding_kinds.sql'), true)
