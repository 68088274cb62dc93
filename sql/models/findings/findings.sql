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

everything as (
    select * from news
    union all by name
    select * from link_findings
),

unranked as materialized (
    select * from everything
    where
        host_of(url) not in (select host from foreign_hosts)
        -- Once the crawler's arguments or the `rewrite` rules have changed, a URL that is not met may be out of scope.
        and ($is_same_reach or kind not in ('unlinked', 'not_crawled', 'disappeared', 'new_page'))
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

-- A page that was out of sight had no true rank in the previous crawl, so its present one counts too.
important as materialized (
    select normid from standing where pagerank >= (select lowest from important_rank('standing'))
    union all
    select normid from ranks
    where
        normid in (select url_normid from last_known_before where gap is not null)
        and pagerank >= (select lowest from important_rank('ranks'))
),

judged as materialized (
    select
        *,
        is_home(url) or url_normid in (select normid from important)
        or (target_normid in (select normid from important) and host_of(target) not in (select host from foreign_hosts))
            as is_important
    from folded
    left join finding_kinds using (kind)
    where if(label is null, error('The kind of finding ' || kind || ' is not declared in model/kinds.py'), true)
),

-- An error page says nothing of what the page was like.
states as (
    select url_normid, indexable, template from last_known_before where not is_error(status)
    union all
    select url_normid, indexable, template from previous.snapshot where not is_error(status)
),

before_damage as (
    select
        url_normid,
        bool_or(indexable is not false) as was_indexable,
        min(template) as template
    from states
    where url_normid in (select url_normid from judged where direction = 'worse')
    group by url_normid
)

select
    kind,
    direction,
    case
        when direction != 'worse' or tentative then 'info'
        when (urgent and is_important) or (kind = 'fetch_failed' and is_home(url)) then 'critical'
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
    urgent,
    url_normid,
    target,
    target_normid,
    was_indexable is not false as was_indexable,
    template
from judged
left join before_damage using (url_normid)
