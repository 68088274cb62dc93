-- One row per page and changed field. A page that is back from a gap is compared with what was last known of it.
select * from change_rows anti join gap_changes using (url)
union all by name
select * from gap_changes
