-- All rows of the named table or view, so that Database.write can store it.
select * from query_table($name)
