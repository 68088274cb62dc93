-- One row per node: a page, or an end of a link. Its rowid is its number, so the order is the one that suits the
-- solver: nodes are spread over its stages, and within a stage those found together in the crawl stay together.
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
)

select normid, bool_or(indexed) as indexed
from mentions
group by normid
order by (hash(normid) % $stages::ubigint)::utinyint, min(place), normid
