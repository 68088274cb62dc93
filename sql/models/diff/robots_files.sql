-- One row per robots.txt that forbids anything, by the URL at which it was asked for.
-- By RFC 9309, one that answers 5xx forbids everything, and one that answers 4xx forbids nothing.
with answers as (
    select
        url_canonical as final_url,
        status as robots_status,
        if(status >= 500, 'user-agent: *' || chr(10) || 'disallow: /', day_fetches.robots_txt) as robots_txt,
        user_agent
    from day_fetches
    where
        -- Only the fetch of a robots.txt has its user agent on record.
        user_agent is not null
        and ((status between 200 and 299 and day_fetches.robots_txt is not null) or status between 500 and 599)
)

select final_url as robots_url, robots_status, robots_txt, user_agent from answers
union all
select url as robots_url, robots_status, robots_txt, user_agent from day_redirects inner join answers using (final_url)
