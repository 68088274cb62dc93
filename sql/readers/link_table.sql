-- One raw link per row of a link table.
select src, dst as href, text, nofollow
from cells
where src is not null and dst is not null
