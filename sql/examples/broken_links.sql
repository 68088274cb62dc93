-- One row per link, old or new, that ends in an error or a redirect loop.
with errors as (
    select url_canonical as url, url_key, status::varchar as problem from fetches
    where status >= 400 or status = 0
),

dead_ends as (
    select url, url_key, problem from errors
    union all
    select
        day_redirects.url,
        day_redirects.url_key,
        if(is_loop, 'redirect loop', 'redirects to a ' || problem) as problem
    from day_redirects
    left join errors on day_redirects.final_url = errors.url
    where is_loop or errors.url is not null
)

select url, problem, src_canonical as src, text
from day_links
inner join dead_ends on day_links.dst_key = dead_ends.url_key
order by url, src, text
