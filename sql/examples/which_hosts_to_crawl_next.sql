-- One row per origin with linked URLs that gave no answer yet, by the PageRank that waits there.
with followed as (
    select * from day_redirects where not is_loop
),

answered as (
    select url_normid from day_fetches
    anti join followed using (url_key)
    where outcome = 'answer'
),

unfetched as (
    select normid, pagerank, inlinks from pagerank
    where not indexed and inlinks > 0 and normid not in (select url_normid from answered)
),

mentions as (
    select dst_normid as normid, dst_origin as origin from day_links
    union all
    select final_normid as normid, regexp_extract(final_url, '^[^/]*//[^/]*') as origin from followed
),

located as (
    select normid, min(origin) as origin from mentions
    where normid in (select normid from unfetched)
    group by normid
)

select origin, count(*) as unfetched_urls, sum(inlinks) as inlinks, sum(pagerank) as pagerank
from unfetched
inner join located using (normid)
group by origin
order by pagerank desc, origin asc
limit $rows
