-- One row per published day, page and changed field. No file is opened until the view is read.
-- Format 1 stored no changes. If no day has any, the diffs stand in: they have no `field`, and so give no rows.
select day_of(filename) as day, url, field, value_before, value_now
from read_parquet(
        coalesce(nullif(of_every_day('changes.parquet'), []), of_every_day('diff.parquet')),
        hive_partitioning = false, schema = history_of_changes_columns()
    )
where field is not null
