-- One row per record, with its lists split. Its redirects take the positions just before its own `position`.
with split as (
    select
        *,
        row_number() over () as record_number,
        string_split(nullif(redirect_reasons, ''), '@@') as reasons,
        split_urls(redirect_urls, len(reasons)) as hops,
        string_split(links_nofollow, '@@') as flags,
        split_urls(links_url, len(flags)) as hrefs,
        -- advertools omits a key that a page has no value for. So in a full crawl, a lacking column means none.
        if(not damaged and coalesce(crawl_time, download_latency) is not null, '', null) as lacking,
        (status is null and not is_blank(errors)) as is_error,
        -- pandas saves the time as milliseconds since 1970.
        coalesce(try(epoch_ms(try_cast(crawl_time as bigint))), as_time(crawl_time)) as fetched_at
    from cells
    where url is not null
)

select
    * exclude (problem),
    len(hrefs) > $max_links as has_too_many_links,
    if(has_too_many_links, format('the page has more than {:,} links', $max_links), problem) as problem,
    $first_position + (sum(len(hops) + 1) over (order by record_number))::bigint - 1 as position
from split
