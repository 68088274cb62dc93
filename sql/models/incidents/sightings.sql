-- One row per page of an earlier incident that is not yet well: what a visitor meets there today, after redirects.
with watched as materialized (
    select distinct url, url_normid from members_before where healed is null
),

-- If the URL itself was not met, a twin stands in for it.
asked as (
    select
        watched.url,
        url_normid,
        arg_min(
            { 'url': url_canonical, 'outcome': outcome }, (url_canonical != watched.url, url_canonical)
        ) as fetched
    from day_fetches
    inner join watched using (url_normid)
    group by watched.url, url_normid
),

routed as materialized (
    select
        asked.url,
        fetched.outcome,
        is_loop is true as is_loop,
        coalesce(hops, 0) as hops,
        coalesce(final_url, fetched.url) as end_url,
        coalesce(final_normid, asked.url_normid) as end_normid
    from asked
    left join day_redirects on fetched.url = day_redirects.url
),

ends as (
    select
        url_canonical as end_url,
        outcome as end_outcome,
        status,
        indexable,
        indexable or (not meta_noindex and coalesce(not_indexable_reason, 'canonicalised') = 'canonicalised')
            as lacks_noindex,
        canonical_url,
        canonical_known,
        lcp_ms,
        composite
    from day_fetches
    where url_normid in (select end_normid from routed)
),

linked as (
    select dst_normid as url_normid from day_links where dst_normid in (select url_normid from watched)
    union
    select final_normid as url_normid from day_redirects where final_normid in (select url_normid from watched)
)

select
    * exclude (url_normid, end_normid),
    coalesce(outcome = 'answer' and not is_loop and end_outcome is distinct from 'failed', false)
    and not is_error(status) as works,
    not $links_known or url_normid in (select url_normid from linked) as may_be_linked
from watched
left join routed using (url)
left join ends using (end_url)
