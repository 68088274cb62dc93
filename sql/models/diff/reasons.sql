-- One row per page that appeared or disappeared, with the reason why.
-- The reason is looked up in the crawl that lacks the page, so the CTEs below are keyed by presence.
with one_sided as materialized (
    select url, url_key, url_normid, presence from compared where presence != 'both'
),

twins as (
    select url_normid, if(presence = 'appeared', 'disappeared', 'appeared') as presence, min(url) as twin_url
    from one_sided
    group by url_normid, one_sided.presence
),

other_fetches as (
    select 'disappeared' as presence, url_canonical as url, outcome from day_fetches where not is_document
    union all
    select 'appeared' as presence, url_canonical as url, outcome from previous.day_fetches where not is_document
),

other_redirects as (
    select 'disappeared' as presence, url, final_url from day_redirects
    union all
    select 'appeared' as presence, url, final_url from previous.day_redirects
),

other_robots as (
    select 'disappeared' as presence, * from robots_files
    union all
    select 'appeared' as presence, * from previous.robots_files
),

disallowed as (
    select distinct url
    from one_sided
    inner join other_robots
        on one_sided.presence = other_robots.presence
            and origin_of(url) || '/robots.txt' = robots_url
    where is_disallowed(robots_txt, user_agent, url)
),

linked as (
    select dst_key as url_key from day_links
    where dst_key in (select url_key from one_sided where presence = 'disappeared')
    union
    select dst_key as url_key from previous.day_links
    where dst_key in (select url_key from one_sided where presence = 'appeared')
    union
    select url_key from one_sided
    semi join other_redirects on one_sided.presence = other_redirects.presence and one_sided.url = final_url
)

select
    url,
    case
        when twin_url is not null then 'respelled'
        when other_redirects.url is not null then 'redirects'
        when outcome = 'failed' then 'fetch_failed'
        when outcome = 'answer' then null  -- an image or a script, which is a document only while it is broken
        when outcome = 'blocked' or url in (select url from disallowed) then 'blocked'
        when url_key in (select url_key from linked) then 'not_crawled'
        when presence = 'appeared' then 'new'
        when $links_known_now then 'unlinked'
    end as reason,
    coalesce(twin_url, final_url) as moved_url
from one_sided
left join twins using (url_normid, presence)
left join other_fetches using (presence, url)
left join other_redirects using (presence, url)
