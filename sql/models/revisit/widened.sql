-- The rows of wide_fetches or wide_links, each under the chunk that holds its revisit.
select chunks.chunk_version, wide.* from query_table($name) as wide inner join chunks on wide.chunk = chunks.chunk_order
