-- One row per page, by PageRank.
select url_canonical as url, round(link_score, 1) as link_score, inlinks, title, pagerank
from pages
inner join pagerank on pages.url_normid = pagerank.normid
order by pagerank desc, url asc
limit $rows
