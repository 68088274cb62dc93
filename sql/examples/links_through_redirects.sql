-- One row per link to a URL that redirects, with the URL that it could name instead. Longest chains first.
select src_canonical as src, url as links_to, final_url, hops, status
from day_links
inner join day_redirects on day_links.dst_key = day_redirects.url_key
where not is_loop
order by hops desc, links_to asc, src asc
