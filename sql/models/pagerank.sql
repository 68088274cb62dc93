-- One row per node, with its rank. `rank_nodes` and `rank_solution` are both in node order.
with extremes as (
    select min(pagerank) as lowest, max(pagerank) as highest from rank_solution
)

select
    normid,
    rank_nodes.rowid + 1 as prid,
    pagerank,
    -- Ranks that differ by rounding alone are equal.
    if(highest < lowest * (1 + 1e-9), 100, 100 * (ln(pagerank / lowest) / ln(highest / lowest))) as link_score,
    inlinks,
    indexed
from rank_nodes
positional join rank_solution
cross join extremes
