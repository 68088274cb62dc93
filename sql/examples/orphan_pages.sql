-- One row per page to which no other page has a followed link.
select url_canonical as url, indexable, title
from pages
inner join pagerank on pages.url_normid = pagerank.normid
where inlinks = 0
order by url
