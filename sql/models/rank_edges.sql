-- One row per followed link, as node numbers. The solver drops repeats and self-links.
select sources.node as source, targets.node as target
from rank_links
inner join rank_nodes as sources on rank_links.src_normid = sources.normid
inner join rank_nodes as targets on rank_links.dst_normid = targets.normid
where rank_links.is_followed
