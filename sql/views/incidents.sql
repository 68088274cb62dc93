-- One row per incident, gravest first.
select id, kind, state, severity, summary, pages, pagerank, opened, resolved, flapping, event, mute_reason
from incident_rows
order by
    list_position(['open', 'accepted', 'muted', 'resolved'], state) asc, severity asc,
    pagerank desc nulls last, pages desc, id asc
