-- One row per node, with its rank.
with extremes as (
    select min(pagerank) as lowest, max(pagerank) as highest from rank_solution
)

select
    normid,
    node + 1 as prid,
    pagerank,
    -- Ranks that differ by rounding alone are equal.
    if(highest < lowest * (1 + 1e-9), 100, 100 * (ln(pagerank / lowest) / ln(highest / lowest))) as link_score,
    inlinks,
    indexed
from rank_nodes
inner join rank_solution using (node)
cross join extremes
order by node
