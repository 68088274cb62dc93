-- One row per URL whose redirect came, went or changed.
with compared as (
    select
        url,
        case
            when new.is_loop and old.is_loop then null
            when new.is_loop then 'loop'
            when old.url is null then 'added'
            when new.url is null then 'removed'
            when old.is_loop or new.final_url != old.final_url then 'retargeted'
            when new.status != old.status then 'status'
            -- A file that gives no status omits a chain's middle hops too, so hops are compared only with a status.
            when new.status = old.status and new.hops != old.hops then 'hops'
        end as change,
        new.final_url as target_now,
        old.final_url as target_before,
        new.status as status_now,
        old.status as status_before,
        new.hops as hops_now,
        old.hops as hops_before,
        coalesce(new.url_key, old.url_key) as url_key,
        coalesce(new.url_normid, old.url_normid) as url_normid,
        new.final_normid as target_normid_now,
        old.final_normid as target_normid_before
    from day_redirects as new
    full outer join previous.day_redirects as old using (url)
    where
        in_scope(url, $included_now::varchar, $excluded_now::varchar)
        and in_scope(url, $included_before::varchar, $excluded_before::varchar)
),

differing as materialized (
    select * from compared where change is not null
),

outcomes_now as (
    select url_canonical as url, outcome as outcome_now from day_fetches semi join differing using (url_key)
),

outcomes_before as (
    select url_canonical as url, outcome as outcome_before from previous.day_fetches semi join differing using (url_key)
),

-- A crawl lacks a redirect if the URL answered otherwise, or was not met by a file that shows every redirect.
-- A fetch that failed says nothing either way.
changed as materialized (
    select differing.*
    from differing
    left join outcomes_now using (url)
    left join outcomes_before using (url)
    where
        coalesce(outcome_now = 'answer', $redirects_known_now)
        and coalesce(outcome_before = 'answer' or change = 'loop', $redirects_known_before)
),

targets as (
    select url_canonical as target_now, status as target_status, outcome
    from day_fetches
    where url_normid in (select target_normid_now from changed)
)

select *, coalesce(outcome = 'failed', false) as target_failed from changed left join targets using (target_now)
