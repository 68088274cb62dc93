-- One row: the days from which something's age is counted, by the limit that applies to them.
with ages as (
    select unseen_since as aged from stored_members
    union
    select grown as aged from incident_rows
),

healings as (
    select distinct healed from stored_members where healed is not null
)

select
    (select coalesce(list(aged::varchar order by aged), []) from ages where aged is not null) as ageing,
    (select coalesce(list(healed::varchar order by healed), []) from healings) as healing
