-- The rows of borrowed_fetches or borrowed_links that belong to one batch.
select * from query_table($name) where batch = $batch
