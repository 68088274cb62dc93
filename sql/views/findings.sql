-- One row per finding, by the PageRank at stake.
select * exclude (urgent) from finding_rows
order by pagerank desc nulls last, severity = 'info' asc, urgent desc, length(url) asc, url asc, kind asc
