-- One row per lot: the place that best fits those of its pages that have none yet, if any stands out from the site.
with unplaced as (
    select * from mentions
    where finding not in (select finding from mentions semi join chosen using (lot, place))
),

counts as (
    select lot, stride, place, damaged, coalesce(healthy, 0) as healthy
    from (select lot, stride, place, count(*) as damaged from unplaced group by all)
    left join healthy using (place)
),

compared as (
    select
        here.*,
        site.damaged - here.damaged as damaged_elsewhere,
        site.healthy - here.healthy as healthy_elsewhere,
        likelihood(here.damaged, here.healthy) + likelihood(damaged_elsewhere, healthy_elsewhere)
        - likelihood(site.damaged, site.healthy) as evidence,
        -- A place in which nine pages in ten are damaged is as good as one in which all are.
        least(1, 1.1 * here.damaged * here.stride / (here.damaged * here.stride + here.healthy * $stride)) as purity,
        here.damaged / site.damaged as coverage
    from counts as here
    inner join counts as site on here.lot = site.lot and site.place.type = 'site'
    where here.damaged > 1
)

select lot, place, coverage, $round::integer as round
from compared
where
    -- The more places there are, the stronger the evidence that chance alone gives to one of them.
    evidence >= (select greatest(6, ln(count(*) + 1) + 3) from healthy where healthy.healthy > 1)
    -- The odds of damage must also be ten times those elsewhere, or a fault of the whole site would fall apart.
    and damaged * (healthy_elsewhere + 0.5) >= 10 * damaged_elsewhere * (healthy + 0.5)
qualify
    row_number() over (
        partition by lot
        order by
            -- People can act on a folder more easily than on a template, so the latter must fit better to win.
            2 * purity * coverage / (purity + coverage) * if(place.type in ('stem', 'template'), 0.99, 1) desc,
            healthy > damaged / 10 and place.type = 'folder' asc,
            list_position(['segment', 'path', 'folder', 'parameter', 'stem', 'template'], place.type) asc,
            healthy asc, length(place.value) asc, place.value asc
    ) = 1
