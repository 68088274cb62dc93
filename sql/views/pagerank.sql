-- One row per node of the link graph.
select * from ranks
