-- One row per mention of a URL in the day's chunks of format version 1.
select unnest([url_canonical, location, refresh, header_canonical, html_canonical]) as url from older_pages
union all
select unnest([src_canonical, dst_canonical]) as url from older_links
