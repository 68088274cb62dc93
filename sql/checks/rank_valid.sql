-- One row per fault in the ids or the sum of `written_ranks`, which is to hold $nodes nodes.
with totals as (
    select
        count(*) as written,
        count(distinct normid) as normids,
        count(distinct prid) filter (prid between 1 and $nodes) as prids,
        coalesce(fsum(pagerank), 0) as total
    from written_ranks
)

select format('ids are not unique: {} rows, {} normids, {} prids, {} nodes', written, normids, prids, $nodes) as fault
from totals
where written != $nodes or normids != $nodes or prids != $nodes
union all
select format('ranks sum to {}, not to 1', total) as fault
from totals
where written > 0 and abs(total - 1) > 1e-9
