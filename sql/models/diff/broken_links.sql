-- One row per page and broken target on its own host, where that link was not broken in the previous crawl.
with errors_now as materialized (
    select final_url as url, status, url_key, url_normid from snapshot
    where
        status >= 400 and $links_known_now and $links_known_before
        and in_scope(final_url, $included_before::varchar, $excluded_before::varchar)
),

errors_before as materialized (
    select final_url as url, url_key, url_normid from previous.snapshot
    where status >= 400 and url_normid in (select url_normid from errors_now)
),

ways_in_now as (
    select url_key as dst_key, url, status, url_normid from errors_now
    union all
    select day_redirects.url_key as dst_key, errors_now.url, errors_now.status, errors_now.url_normid
    from day_redirects
    inner join errors_now on day_redirects.final_url = errors_now.url
),

ways_in_before as (
    select url_key as dst_key, url_normid from errors_before
    union all
    select old.url_key as dst_key, errors_before.url_normid
    from previous.day_redirects as old
    inner join errors_before on old.final_url = errors_before.url
),

broken_now as materialized (
    select url, status, url_normid, src_canonical as src, src_normid, min(text) as text
    from day_links
    inner join ways_in_now using (dst_key)
    where split_part(src_normalized, '/', 3) = split_part(dst_normalized, '/', 3)
    group by url, status, url_normid, src_canonical, src_normid
),

broken_before as (
    select src_normid, url_normid from previous.day_links inner join ways_in_before using (dst_key)
),

-- An error page's own links are no finding, and nor are those of a page that could not be read last time.
passed_over as (
    select url_canonical as src from day_fetches
    where not is_page and url_normid in (select src_normid from broken_now)
    union all
    select url_canonical as src from previous.day_fetches
    where (problem is not null or outcome = 'failed') and url_normid in (select src_normid from broken_now)
)

select * from broken_now
anti join broken_before using (src_normid, url_normid)
anti join passed_over using (src)
