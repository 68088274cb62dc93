-- One row per followed link: its two node numbers, packed into one. The solver drops repeats and self-links.
select (targets.rowid << 32) | sources.rowid as edge
from rank_links
inner join rank_nodes as sources on rank_links.src_normid = sources.normid
inner join rank_nodes as targets on rank_links.dst_normid = targets.normid
where rank_links.is_followed
