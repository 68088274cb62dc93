-- One row: what the day holds, and what its files could know.
select
    count(*) filter (outcome != 'measurement') as fetches,
    count(*) filter (outcome = 'measurement') as only_measured,
    count(*) filter (is_document) as documents,
    count(*) filter (is_page) as pages,
    count(problem) as bad_pages,
    (select count(*) from day_links) as links,
    exists (select 1 from day_links) or count(links_version) > 0 as links_known,
    coalesce(bool_or(redirects_known), false) as redirects_known
from day_fetches
