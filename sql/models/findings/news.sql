-- One row per event, where a page that is back from a gap is compared with what was last known of it.
-- That it is back is still told, unless it came back for the worse.
with across_gaps as materialized (
    select * from gap.events
    semi join renewed using (url)
    where not (kind = 'moved' and url in (select url from main.events where kind = 'fixed_by_redirect'))
),

worsened as (
    select url from across_gaps inner join finding_kinds using (kind) where direction = 'worse'
),

comebacks as (
    select
        * replace (
            case
                when kind = 'new_page' or (kind = 'back_but_noindex' and value_before = 'fetch_failed')
                    then 'page_returned'
                when kind = 'back_but_noindex' then 'recovered'
                else kind
            end as kind
        )
    from events
    semi join renewed using (url)
    anti join worsened using (url)
    where kind in ('recovered', 'page_returned', 'new_page', 'back_but_noindex', 'fixed_by_redirect')
)

select * from events anti join renewed using (url)
union all
select * from across_gaps
union all
select * from comebacks anti join across_gaps using (url, kind)
