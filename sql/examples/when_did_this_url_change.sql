-- One row per change to a URL in any day's diff, latest first.
with changes as (
    select day, reason, moved_url, unnest(field_changes(diff_history)) as change
    from diff_history
    where url = $url::varchar
)

select day, change.what, change.value_before, change.value_now, reason, moved_url
from changes
order by day desc, change.what asc
