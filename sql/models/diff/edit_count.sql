-- One row: how many pages had one edit made to a field.
select count(*) as pages
from change_rows
where
    field = $field
    and if($old = '', replace(value_now, $new, '') = value_before, replace(value_before, $old, $new) = value_now)
