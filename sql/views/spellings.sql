-- One row per fetched spelling of a page. $url itself comes first, and then any that does not redirect.
select url_canonical as url
from day_fetches
where url_normid = $normid::uuid
order by url_canonical = $url desc, is_document desc, url_canonical asc
