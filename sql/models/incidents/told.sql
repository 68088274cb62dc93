-- One row per incident that is open or has an event, gravest first, as a day's record keeps it.
select id, event, kind, state, severity, summary, pages, opened::varchar as opened, flapping, is_told
from incident_rows
where state = 'open' or event is not null
order by state asc, severity asc, pagerank desc nulls last, pages desc, id asc
