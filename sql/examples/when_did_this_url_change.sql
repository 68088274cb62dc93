-- One row per change to a URL in any day's diff, latest first.
with changes as (
    select day, reason, moved_url, unnest(field_changes(page)) as change
    from diff_history as page
    where url = $url::varchar
)

select day, unnest(change), reason, moved_url
from changes
order by day desc, change.what asc
