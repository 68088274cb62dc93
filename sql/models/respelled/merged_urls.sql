-- One row per mention of a URL in a merged crawl.
select unnest([url_canonical, canonical_url, redirect_to]) as url from day_fetches
union all
select unnest([src_canonical, dst_canonical]) as url from day_links
