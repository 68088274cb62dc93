-- One row per page and changed field.
select url, field, value_before, value_now, day_before from change_rows order by url, field
