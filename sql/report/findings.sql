-- One row per finding shown: the gravest first, and then by the rank at stake.
-- The top 20 of every kind are picked first, so that a flood of one kind hides no other.
with graded as (
    select *, list_position(['critical', 'warning', 'info'], severity) as grade from finding_rows
),

picked as (
    select * from graded
    order by
        row_number() over (partition by kind order by grade asc, pagerank desc nulls last, url asc) <= 20 desc,
        grade asc, pagerank desc nulls last, url asc, kind asc
    limit $most
)

select * from picked
order by grade asc, pagerank desc nulls last, pages desc, length(url) asc, url asc, kind asc
