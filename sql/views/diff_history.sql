-- One row per published day and page that changed on it: that day's diff. No file is opened until the view is read.
select day_of(filename) as day, *
from read_parquet(of_every_day('diff.parquet'), hive_partitioning = false, schema = diff_history_columns())
