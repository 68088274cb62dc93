-- One row per record, with its lists split. `position` is that of its last fetch, after those of its redirects.
with split as (
    select
        *,
        string_split(nullif(redirect_reasons, ''), '@@') as reasons,
        split_urls(redirect_urls, len(reasons)) as hops,
        -- advertools omits a key that a page has no value for. So in a full crawl, a lacking column means none.
        if(not damaged and coalesce(crawl_time, download_latency) is not null, '', null) as lacking,
        (status is null and not is_blank(errors)) as is_error,
        -- pandas saves the time as milliseconds since 1970.
        coalesce(try(epoch_ms(crawl_time::bigint)), try_cast(crawl_time as timestamp)) as fetched_at
    from cells
    where url is not null
)

select
    *,
    first_position + (sum(len(hops) + 1) over (rows unbounded preceding))::bigint - 1 as position,
    len(string_split(links_nofollow, '@@')) as link_count
from split
