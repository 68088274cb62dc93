-- One row: how many pages work and how many of those are indexable, with a sample of the latter.
select
    count(*) as working,
    count(*) filter (is_indexable) as indexable,
    list({ 'url': url, 'template': template }) filter (is_indexable and hash(url) % $stride::ubigint = 0) as sampled
from site_pages
