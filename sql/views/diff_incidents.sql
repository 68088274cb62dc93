-- One row per incident that the later crawl's findings belong to, gravest first.
select state, severity, summary
from incident_rows
where grown = $day::date and state != 'resolved'
order by state = 'muted' asc, severity asc, pagerank desc nulls last, pages desc, summary asc
