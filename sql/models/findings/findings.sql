-- One row per finding, in no order.
with source_ranks as (
    select normid, link_score from ranks where normid in (select src_normid from broken_link_rows)
),

link_findings as (
    select
        url,
        url_normid,
        'broken_link' as kind,
        status::varchar as value_now,
        count(*) as pages,
        min_by(src, (-round(coalesce(link_score, 0), 1), src), 20) as linked_from
    from broken_link_rows
    left join source_ranks on broken_link_rows.src_normid = source_ranks.normid
    group by url, url_normid, status
),

everything as (
    select * from news
    union all by name
    select * from link_findings
),

unranked as materialized (
    select
        * replace (
            if(kind = 'moved' and host_of(target) in (select host from foreign_hosts), 'moved_off_site', kind) as kind
        )
    from everything
    where
        host_of(url) not in (select host from foreign_hosts)
        -- Once the crawler's arguments or the `rewrite` rules have changed, a URL that is not met may be out of scope.
        and ($is_same_reach or kind not in ('unlinked', 'not_crawled', 'disappeared', 'new_page'))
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

-- An error page says nothing of what the page was like.
mentions as (
    select normid, pagerank, link_score from ranks
    union all by name
    select normid, pagerank, link_score from previous_ranks
    union all by name
    select url_normid as normid, indexable, template from last_known_before where not is_error(status)
    union all by name
    select url_normid as normid, indexable, template from previous.snapshot where not is_error(status)
),

-- A page that breaks loses rank by it, so what is at stake is the higher of its ranks in the two crawls.
stakes as materialized (
    select
        normid,
        max(pagerank) as pagerank,
        max(link_score) as link_score,
        bool_or(indexable) is not false as was_indexable,
        min(template) as template
    from mentions
    where
        normid in (
            select url_normid from unranked
            union all
            select target_normid from unranked where target_normid is not null
        )
    group by normid
),

target_stakes as (
    select * from stakes where normid in (select target_normid from unranked where target_normid is not null)
),

respelled_stakes as (
    select normid, pagerank from stakes where normid in (select url_normid from unranked where kind = 'respelled')
),

-- However many pages were respelled, it is one finding, shown by the page that matters most.
respelled as (
    select unranked.* replace (count(*) over () as pages), sum(pagerank) over () as total_pagerank
    from unranked
    left join respelled_stakes on unranked.url_normid = respelled_stakes.normid
    where kind = 'respelled'
    qualify row_number() over (order by pagerank desc nulls last, url asc) = 1
),

folded as (
    select * from unranked where kind != 'respelled'
    union all by name
    select * from respelled
)

select
    kind,
    direction,
    case
        when direction != 'worse' or tentative then 'info'
        when is_home(url) and (urgent or kind = 'fetch_failed') then 'critical'
        when urgent and url_normid in (select normid from important) then 'critical'
        when
            urgent and target_normid in (select normid from important)
            and host_of(target) not in (select host from foreign_hosts)
            then 'critical'
        else 'warning'
    end as severity,
    label,
    url,
    value_before,
    value_now,
    coalesce(pages, 1) as pages,
    linked_from,
    coalesce(total_pagerank, own.pagerank, of_target.pagerank) as pagerank,
    coalesce(own.link_score, of_target.link_score) as link_score,
    segment_of(url) as segment,
    tentative is true as tentative,
    urgent,
    url_normid,
    target,
    target_normid,
    own.was_indexable is not false as was_indexable,
    own.template,
    arrives_hidden is true as arrives_hidden
from folded
left join stakes as own on folded.url_normid = own.normid
left join target_stakes as of_target on folded.target_normid = of_target.normid
left join finding_kinds using (kind)
where if(label is null, error('The kind of finding ' || kind || ' is not declared in model/kinds.py'), true)
