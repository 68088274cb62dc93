-- One row per fetch in one input file: answers of every kind, failures and measurements.
select $version as chunk_version, * from wide_fetches where chunk = $chunk
