-- One row per root finding, with the place that it shares with others of its fault. A lot and a place make a group.
-- Damage that takes too many places to describe is one widespread fault, unless the first holds nearly all of it.
with kept as (
    select lot, place, round, is_explained
    from chosen
    inner join lots using (lot)
    qualify
        if(
            is_explained,
            round = 1 and coverage = 1,
            max(round) over (partition by lot) <= 3 or (round = 1 and coverage >= 0.9)
        )
),

in_order as (
    select
        lot,
        any_value(is_explained) as is_explained,
        any_value(place) filter (round = 1) as first_place,
        any_value(place) filter (round = 2) as second_place,
        any_value(place) filter (round = 3) as third_place
    from kept
    group by lot
),

fitted as materialized (
    select
        roots.* exclude (cause, why, mute),
        case
            when first_place is null or is_explained or is_in(first_place, url, template) then first_place
            when second_place is null or is_in(second_place, url, template) then second_place
            when is_in(third_place, url, template) then third_place
        end as fitting
    from roots
    left join in_order using (lot)
),

scattered as (
    select lot from fitted where fitting is null group by lot having count(*) >= $several
    union all
    select lot from lots where is_explained
)

select
    * exclude (fitting, segment),
    fitting is not null as stands_out,
    case
        when stands_out then fitting
        when lot in (select lot from scattered) then place_of('site', 'all')
        when is_home(url) then place_of('page', url)
        else place_of('segment', segment)
    end as place
from fitted
