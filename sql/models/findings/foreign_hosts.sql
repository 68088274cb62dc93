-- One row per host that is someone else's: in both crawls, its only documents are where another host's redirects end.
with ways_out as materialized (
    select url, final_url from day_redirects
    where replace(host_of(url), 'www.', '') != replace(host_of(final_url), 'www.', '')
    union
    select url, final_url from previous.day_redirects
    where replace(host_of(url), 'www.', '') != replace(host_of(final_url), 'www.', '')
),

documents as (
    select final_url from snapshot
    union all
    select final_url from previous.snapshot
),

crawled_hosts as materialized (
    select distinct host_of(final_url) as host
    from documents
    where
        host_of(final_url) in (select unnest([host_of(url), host_of(final_url)]) from ways_out)
        and final_url not in (select final_url from ways_out)
        and not ends_with(final_url, '/robots.txt')
)

-- A site of one page may be reached from a host that does nothing but redirect.
select host_of(final_url) as host
from ways_out
where host_of(final_url) not in (select host from crawled_hosts)
group by host
having bool_or(host_of(url) in (select host from crawled_hosts))
