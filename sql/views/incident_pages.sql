-- One row per incident and damaged page. A resolved incident has the pages that were the last to get well.
select
    id,
    url,
    arg_min(members.kind, (not is_root, members.kind)) as kind,
    min(since) as since,
    max(members.pagerank) as pagerank
from members
inner join incident_rows using (id)
where healed is not distinct from resolved
group by id, url
order by id asc, max(members.pagerank) desc nulls last, url asc
