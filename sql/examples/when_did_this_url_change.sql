-- One row per change to a URL on any day, latest first.
with changes as (
    select day, reason, moved_url, unnest(field_changes(diff_history)) as change
    from diff_history
    where url = $url::varchar
    union all
    select day, null as reason, null as moved_url, field_change(field, value_before, value_now) as change
    from history_of_changes
    where url = $url::varchar and is_unlisted(field)
)

select day, change.what, change.value_before, change.value_now, reason, moved_url
from changes
order by day desc, change.what asc
