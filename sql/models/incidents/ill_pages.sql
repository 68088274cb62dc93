-- One row per incident and page that is still damaged.
select
    id,
    url,
    bool_or(is_root) as is_root,
    bool_or(is_critical) as is_critical,
    bool_or(was_indexable) as was_indexable,
    bool_or(is_todays) as is_todays,
    bool_or(leaves = 'nothing') as is_gone,
    bool_or(leaves != 'indexable') as is_lost,
    max(pagerank) as pagerank,
    min(segment) as segment,
    min(template) as template
from members
where healed is null
group by id, url
