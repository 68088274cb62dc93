-- The findings to show where there is room for few: the gravest first, and then by the rank at stake.
select *, count(*) over () as findings, count(*) filter (severity = 'critical') over () as critical
from findings
where $with_tentative or not tentative
order by
    list_position(['critical', 'warning', 'info'], severity) asc,
    round(link_score, 3) desc nulls last,  -- equal ranks differ in their last digits
    pages desc,
    length(url) asc,
    url asc,
    kind asc
limit $most
