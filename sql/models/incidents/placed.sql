-- One row per root finding, with the place that it shares with others of its fault. A lot and a place make a group.
with lots as (
    select lot, any_value(is_explained) as is_explained from roots group by lot
),

-- Damage that takes too many places to describe is one widespread fault, unless the first holds nearly all of it.
kept as (
    select lot, place, round
    from chosen
    inner join lots using (lot)
    qualify
        if(
            is_explained,
            round = 1 and coverage = 1,
            max(round) over (partition by lot) <= $most_places or (round = 1 and coverage >= 0.9)
        )
),

fitted as materialized (
    select
        roots.*,
        list_filter(places, lambda each: is_explained or is_in(each, url, template))[1] as fitting
    from roots
    left join (select lot, list(place order by round) as places from kept group by lot) using (lot)
),

scattered as (
    select lot from fitted where fitting is null group by lot having count(*) >= $several or any_value(is_explained)
)

select
    * exclude (fitting),
    fitting is not null as stands_out,
    case
        when stands_out then fitting
        when lot in (select lot from scattered) then place_of('site', 'all')
        when is_home(url) then place_of('page', url)
        else place_of('segment', segment)
    end as place
from fitted
