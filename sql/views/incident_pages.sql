-- One row per incident and damaged page. A resolved incident has those that got well in its last seven crawls.
select
    id,
    url,
    arg_min(members.kind, (not is_root, members.kind)) as kind,
    min(since) as since,
    max(members.pagerank) as pagerank
from members
inner join incident_rows using (id)
where healed is null or resolved is not null
group by id, url
order by id asc, max(members.pagerank) desc nulls last, url asc
