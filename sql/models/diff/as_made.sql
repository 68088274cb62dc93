-- The rows of a table or view that has been made.
select * from query_table($name)
