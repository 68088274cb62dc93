-- One row per kind and severity of finding, gravest first.
select kind, label, severity, direction, count(*) as findings
from findings
group by kind, label, severity, direction
order by list_position(['critical', 'warning', 'info'], severity) asc, findings desc, label asc
