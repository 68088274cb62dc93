-- One row per place, with how many undamaged pages it has. A large site is sampled.
with sampled as (
    select unnest(census.sampled, max_depth := 2) from census where exists (select 1 from roots)
),

undamaged as (  -- noqa: ST03
    select *, 0 as page
    from sampled
    where
        url not in (
            select url from damage where hash(url) % $stride::ubigint = 0
            union all
            select url from healed where healed.healed is null
        )
)

select place, count(*) as healthy from places_of('undamaged', $has_segments) group by place
