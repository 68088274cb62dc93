-- One row per node: a page, or an end of a link. `node` counts from 0, in the order that suits the solver: nodes are
-- dealt out over its $stages stages, and within a stage those found close together in the crawl stay close in memory.
with link_ends as (
    select coalesce(src_normid, dst_normid) as normid, min(place) as place
    from rank_links
    group by grouping sets (src_normid, dst_normid)
),

mentions as (
    select normid, place, false as indexed from link_ends
    union all
    select url_normid as normid, null as place, true as indexed from day_fetches
    where is_page
),

nodes as (
    select normid, hash(normid) % $stages::ubigint as stage, min(place) as place, bool_or(indexed) as indexed
    from mentions
    group by normid
)

select normid, (row_number() over (order by stage, place, normid) - 1)::integer as node, indexed
from nodes
order by node
