-- One row per kind of finding, gravest first.
select
    label,
    count(*) as findings,
    count(*) filter (severity = 'critical') as critical,
    count(*) filter (severity = 'warning') as warnings
from finding_rows
group by label
order by critical desc, warnings desc, findings desc, label asc
