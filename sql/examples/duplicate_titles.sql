-- One row per indexable page whose title another has too. Largest groups first.
select title, count(*) over (partition by title) as group_size, url_canonical as url
from pages
where title != '' and indexable is not false
qualify group_size > 1
order by group_size desc, title asc, url asc
