-- One row per published day and URL: that day's snapshot. No file is opened until the view is read.
select
    day_of(filename) as day,
    final_url as url,
    * exclude (final_url, fingerprint)
from read_parquet(of_every_day('snapshot.parquet'), hive_partitioning = false, schema = history_columns())
