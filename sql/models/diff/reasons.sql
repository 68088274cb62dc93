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

-- Only the fetch of a robots.txt has its user agent on record.
robots_answers as (
    select 'disappeared' as presence, url_canonical as url, status, robots_txt, user_agent
    from day_fetches
    where user_agent is not null
    union all
    select 'appeared' as presence, url_canonical as url, status, robots_txt, user_agent
    from previous.day_fetches
    where user_agent is not null
),

-- By RFC 9309, a robots.txt that answers 5xx forbids everything, and one that answers 4xx forbids nothing.
robots_files as (
    select
        presence,
        url,
        if(status >= 500, 'user-agent: *' || chr(10) || 'disallow: /', robots_answers.robots_txt) as robots_txt,
        user_agent
    from robots_answers
    where (status between 200 and 299 and robots_answers.robots_txt is not null) or status between 500 and 599
),

other_robots as (
    select presence, url as robots_url, robots_txt, user_agent from robots_files
    union all
    select other_redirects.presence, other_redirects.url as robots_url, robots_txt, user_agent
    from other_redirects
    inner join robots_files on other_redirects.presence = robots_files.presence and final_url = robots_files.url
),

disallowed as (
    select distinct url
    from one_sided
    inner join other_robots
        on one_sided.presence = other_robots.presence
            and regexp_extract(url, '^https?://[^/]*') || '/robots.txt' = robots_url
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
