-- One row per redirect change that neither a page's finding nor a respelling already tells.
with explained as (
    select url from diff_rows where reason in ('respelled', 'redirects')
),

-- The same redirect, from another spelling of its URL to another spelling of its target.
respelled as (
    select url from redirect_diff_rows
    window same_url as (partition by url_normid)
    qualify
        count(target_now) over same_url > 0 and count(target_before) over same_url > 0
        and max(target_normid_now) over same_url = max(target_normid_before) over same_url
        and bool_or(change in ('added', 'removed', 'retargeted')) over same_url
),

marked as (
    select *, url in (select url from explained) as is_explained, url in (select url from respelled) as is_respelled
    from redirect_diff_rows
),

classified as (
    select
        *,
        case
            when change = 'loop' then 'redirect_loop'
            when is_respelled then null
            when change in ('added', 'retargeted') and (is_error(target_status) or target_failed)
                then if(url in (select url from diff_rows where reason = 'respelled'), null, 'redirect_to_error')
            when hops_now > greatest(hops_before, 1) then 'redirect_chain'
            when is_explained then null
            when change = 'hops' then 'redirect_shortened'
            else 'redirect_' || change
        end as kind
    from marked
)

select
    url,
    url_normid,
    coalesce(target_normid_now, target_normid_before) as target_normid,
    target_now as target,
    kind,
    if(change = 'status', status_before::varchar, chain_end(target_before, hops_before)) as value_before,
    case change
        when 'status' then status_now::varchar
        when 'loop' then 'a loop'
        else chain_end(target_now, hops_now)
    end as value_now
from classified
where kind is not null
