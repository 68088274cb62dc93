-- One row per page and changed field.
select url, field, value_before, value_now, day_before from all_changes order by url, field
