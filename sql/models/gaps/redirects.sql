-- One row per remembered page that now redirects, in the shape of `redirect_diff`.
with added as materialized (
    select * from day_redirects where url in (select url from diff_rows where reason = 'redirects')
),

targets as (
    select url_canonical as final_url, status as target_status, outcome
    from day_fetches
    where url_normid in (select final_normid from added)
)

select * from main.redirect_diff_rows where false
union all by name
select
    url,
    url_normid,
    if(is_loop, 'loop', 'added') as change,
    final_url as target_now,
    final_normid as target_normid_now,
    status as status_now,
    hops as hops_now,
    target_status,
    coalesce(outcome = 'failed', false) as target_failed
from added
left join targets using (final_url)
