-- The rows of wide_fetches or wide_links that came from one input file.
select $version as chunk_version, * from query_table($name) where chunk = $chunk
