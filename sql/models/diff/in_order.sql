-- One of the diff's tables, in the order in which it is stored.
select * from query_table($name) order by url
