-- One row per published day and URL: that day's snapshot. No file is opened until the view is read.
-- A site's own field is read as text, since its type may have changed, and is unknown where other settings made it.
-- Its name is quoted, as it may be a keyword. Replacing url_key only keeps the list from being empty.
-- noqa: disable=RF06,AL09
select
    day_of(filename) as day,
    final_url as url,
    * exclude (final_url, fingerprint) replace (
        if(has_field(filename, '${own_signed_name}'), try_cast("${own_name}" as ${own_type}), null) as "${own_name}",
        has_field(filename, '${own_signed_name}') and ${own_name}_known as ${own_name}_known,
        url_key as url_key
    )
from read_parquet(of_every_day('snapshot.parquet'), hive_partitioning = false, schema = history_columns())
