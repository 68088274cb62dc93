-- One row per URL of a crawl that holds an escape, or a character that may be escaped.
with named as (
    select unnest([url_canonical, canonical_url, redirect_to]) as url from day_fetches
    union all
    select src_canonical as url from day_links
    union all
    select dst_canonical as url from day_links
)

select distinct url from named where regexp_matches(url, '^https?://[^#]*[%|^`{}\\][^#]*$')
