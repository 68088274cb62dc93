-- One row per incident of `tallies`, with how many pages its place has, and its mass.
with places as materialized (
    select distinct place from tallies where pages > 1 and place.type != 'site'
),

place_sizes as (
    select place, count(*) as working from site_pages inner join places on is_in(place, url, template) group by place
    union all
    select place_of('site', 'all') as place, working from census
)

select
    tallies.*,
    if(roots > 0, roots, tallies.pages) as named,
    greatest(named, coalesce(working, 0) + if(roots > 0, roots_gone, pages_gone)) as among,
    -- An arrival counts for more than a loss, or the ups and downs of even churn would add up in time.
    -- When half of a place answers 404, new pages there do not make up for it.
    weight_gained - if(tallies.cause = 'gone' and named * 2 >= among, 0, 1.5 * coalesce(arrived, 0)) as gain,
    least(weight, greatest(0, coalesce(earlier.mass, 0) + if(is_massive, greatest(0, gain), gain))) as mass
from tallies
left join place_sizes using (place)
left join arrivals using (id)
left join incidents_before as earlier using (id)
