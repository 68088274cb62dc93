-- One row per place, with how many undamaged pages it has. A large site is sampled.
with sampled as (
    select unnest(census.sampled, max_depth := 2) from census where exists (select 1 from roots)
),

mentions as (
    select unnest(places_of(url, template, $has_segments)) as place
    from sampled
    where
        url not in (
            select url from damage where hash(url) % $stride = 0
            union all
            select url from healed where healed.healed is null
        )
)

select place, count(*) as healthy from mentions group by place
