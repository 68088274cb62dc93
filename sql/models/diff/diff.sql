-- One row per change.
select page_changes.*, reason, moved_url, single_run and not page_changed as tentative
from page_changes
left join reasons using (url)
where page_changed or measurement_changed
