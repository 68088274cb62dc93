-- One row per page among those that won or lost the most rank. Moves under 2% are left out as drift of the graph.
with moves as (
    select
        normid,
        ranks.pagerank as rank_now,
        previous_ranks.pagerank as rank_before,
        ranks.inlinks as inlinks_now,
        previous_ranks.inlinks as inlinks_before,
        rank_now - rank_before as gain
    from ranks
    inner join previous_ranks using (normid)
    where ranks.indexed and previous_ranks.indexed
        and abs(gain) >= 0.02 * rank_before and inlinks_now + inlinks_before > 0
),

in_snapshot as (
    select * from moves
    where normid in (select url_normid from snapshot)
),

extremes as (
    select * from in_snapshot
    qualify row_number() over (partition by gain > 0 order by abs(gain) desc, normid asc) <= $most
)

select distinct on (normid) extremes.*, final_url as url
from extremes
inner join snapshot on extremes.normid = snapshot.url_normid
order by abs(gain) desc, url asc
