-- One row per segment: its size, and what happened in it.
with sizes as (
    select segment_of(final_url) as segment, count(*) as pages from snapshot group by segment
),

changes as (
    select
        segment_of(url) as segment,
        count(*) filter (presence = 'both') as changed,
        count(*) filter (presence = 'appeared') as appeared,
        count(*) filter (presence = 'disappeared') as disappeared
    from diff_rows
    group by segment
),

-- A page's rank is at stake once, however many findings it has.
by_url as (
    select
        segment,
        count(*) filter (severity = 'critical') as critical,
        count(*) filter (severity = 'warning') as warnings,
        count(*) filter (direction = 'better') as improvements,
        max(pagerank) filter (severity != 'info') as pagerank
    from finding_rows
    group by segment, url
),

weights as (
    select
        segment,
        sum(critical)::bigint as critical,
        sum(warnings)::bigint as warnings,
        sum(improvements)::bigint as improvements,
        sum(pagerank) as pagerank_at_stake
    from by_url
    group by segment
)

select segment, coalesce(columns(* exclude (segment)), 0)
from sizes
full outer join changes using (segment)
full outer join weights using (segment)
order by pagerank_at_stake desc, pages desc, segment asc
