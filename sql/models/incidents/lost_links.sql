-- One row per link of the previous crawl that led to a page which is no longer linked, after redirects.
with lost as (
    select url_normid from damage where cause = 'unlinked' and rowid not in (select finding from held)
)

select distinct src_normid, coalesce(final_normid, dst_normid) as url_normid
from previous.day_links
left join previous.day_redirects on day_links.dst_key = day_redirects.url_key
where coalesce(final_normid, dst_normid) in (select url_normid from lost)
