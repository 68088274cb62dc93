-- One row per field that changed on a page that is back from a gap, dated by when its old value was last known.
with days as (
    select
        url_normid,
        max(${compared}_day) as ${compared}_day,
        count(*) as spellings
    from last_known_before
    group by url_normid
),

across_gaps as materialized (
    select
        changes.* replace (
            case field
                when '${compared_name}' then ${compared}_day
            end as day_before
        )
    from gap.change_rows as changes
    semi join renewed using (url)
    inner join days using (url_normid)
)

select * from across_gaps
union all by name
-- An error page's title and the like are not the page's own, so of a recovery only the status counts.
select * from change_rows
semi join renewed using (url)
anti join across_gaps using (url, field)
where field = 'status'
