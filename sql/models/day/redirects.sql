-- One row per URL that redirects, with the end of its chain.
-- Walking back from the ends meets each URL once. A URL that is never met is in a loop, or too far away to follow.
with recursive hops as materialized (
    select url_canonical as url, redirect_to, redirect_normid, status, url_key, url_normid
    from day_fetches
    where redirect_to is not null
),

chains (url, final_url, final_normid, length) as (
    select url, redirect_to, redirect_normid, 1 as length from hops where redirect_to not in (select url from hops)
    union all
    select hops.url, chains.final_url, chains.final_normid, chains.length + 1 as length
    from chains
    inner join hops on chains.url = hops.redirect_to
    where chains.length < $max_hops
)

select hops.*, chains.final_url, chains.final_normid, chains.length as hops, chains.url is null as is_loop
from hops
left join chains using (url)
