-- One row per node: a page, or an end of a link. `node` counts from 0.
with mentions as (
    select url_normid as normid, true as indexed from day_fetches
    where is_page
    union all
    select unnest([src_normid, dst_normid]) as normid, false as indexed from rank_links
)

select normid, (row_number() over (order by normid) - 1)::integer as node, bool_or(indexed) as indexed
from mentions
group by normid
