-- One row per link target that is not in `pages`, by the number of pages that link to it.
-- The nodes are picked from the narrow rank table, and only their URLs are looked up.
with wanted as materialized (
    select normid, inlinks, pagerank from pagerank
    where not indexed and inlinks > 0
    order by inlinks desc, pagerank desc, normid asc
    limit $rows
),

followed as (
    select * from day_redirects where not is_loop
),

fetched as (
    select url_normid as normid, min(url_canonical) as url, arg_min(status, url_canonical) as status
    from day_fetches
    anti join followed using (url_key)
    where url_normid in (select normid from wanted)
    group by url_normid
),

redirected_to as (
    select final_normid as normid, min(final_url) as url
    from followed
    where final_normid in (select normid from wanted)
    group by final_normid
),

linked as (
    select dst_normid as normid, min(dst_canonical) as url
    from day_links
    where dst_normid in (select normid from wanted)
    group by dst_normid
)

select coalesce(fetched.url, redirected_to.url, linked.url) as url, inlinks, status, pagerank
from wanted
left join fetched using (normid)
left join redirected_to using (normid)
left join linked using (normid)
order by inlinks desc, pagerank desc, url asc
