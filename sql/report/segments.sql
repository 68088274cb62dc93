-- One row per segment shown, by the rank at stake.
select *, count(*) over () as segments
from segments
order by critical > 0 desc, pagerank_at_stake desc, changed + appeared + disappeared desc, pages desc, segment asc
limit $most
