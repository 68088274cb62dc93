-- One row per page and broken target on its own host, where that link was not broken in the previous crawl.
with errors_now as materialized (
    select final_url as url, status, url_key, url_normid from snapshot
    where
        status >= 400 and $links_known_now and $has_previous and $presence_known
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
    select
        url, status, url_normid, src_canonical as src, src_normid,
        coalesce(min(nullif(text, '')), min(text)) as text
    from day_links
    inner join ways_in_now using (dst_key)
    where split_part(src_normalized, '/', 3) = split_part(dst_normalized, '/', 3)
    group by url, status, url_normid, src_canonical, src_normid
),

broken_before as (
    select src_normid, url_normid from previous.day_links inner join ways_in_before using (dst_key)
),

-- An error page's own links are no finding.
not_pages as (
    select url_canonical as src from day_fetches
    where not is_page and url_normid in (select src_normid from broken_now)
),

unseen_before as materialized (
    select * from broken_now
    anti join broken_before using (src_normid, url_normid)
    anti join not_pages using (src)
),

-- What the previous crawl knew of each page, in any spelling. It has no row for one that it never met.
traces as (
    select
        url_normid as src_normid,
        case
            when status in (404, 410) or redirect_normid != url_normid then 'no page'
            when is_page and links_version is not null and problem is null then 'links known'
            else 'links unknown'
        end as trace
    from previous.day_fetches
    union all
    select src_normid, 'links known' as trace from previous.day_links where position < 0  -- in a link table
    union all
    select dst_normid as src_normid, 'only linked' as trace from previous.day_links
),

-- On these pages the link may have been there all along. Of several traces, the one that says most counts.
unread_before as (
    select src_normid from traces
    where src_normid in (select src_normid from unseen_before)
    group by src_normid
    having
        arg_min(
            trace in ('links unknown', 'only linked'),
            list_position(['links known', 'links unknown', 'no page', 'only linked'], trace)
        )
)

select * from unseen_before
anti join unread_before using (src_normid)
