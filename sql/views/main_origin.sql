-- One row: the origin with the most documents, whose URLs can be given as paths.
select url_origin as origin
from day_fetches
where url_can_rank
group by url_origin
order by count(*) filter (is_document) desc, url_origin asc
limit 1
