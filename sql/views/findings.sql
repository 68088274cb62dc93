-- One row per finding, by the PageRank at stake.
select * exclude (urgent, url_normid, target, target_normid, was_indexable, template, arrives_hidden)
from finding_rows
order by pagerank desc nulls last, severity = 'info' asc, urgent desc, length(url) asc, url asc, kind asc
