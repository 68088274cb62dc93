-- One row per large group of findings, the largest first. A group under a tenth of the largest explains little.
select
    kind,
    cause,
    summary,
    place.type = 'site' as is_site_wide,
    bool_or(kind in ('recovered', 'page_returned')) over () as follows_outage
from incident_rows
inner join finding_kinds using (kind)
qualify pages * 10 >= max(pages) over ()
order by pages desc, grade asc, summary asc
limit $most
