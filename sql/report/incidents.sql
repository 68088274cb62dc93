-- One row per incident shown: those that are open, gravest first, and then any other that has news today.
select summary, state, severity, opened::varchar as opened, flapping, count(*) over () as incidents
from incident_rows
where state = 'open' or coalesce(resolved, grown) = $day::date
order by
    list_position(['open', 'resolved', 'accepted', 'muted'], state) asc, severity asc,
    pagerank desc nulls last, pages desc, id asc
limit $most
