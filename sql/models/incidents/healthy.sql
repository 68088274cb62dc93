-- One row per place, with how many undamaged pages it has. A large site is sampled.
with sampled as (
    select url, template from site_pages
    where $is_needed and is_indexable and hash(url) % $stride = 0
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
