-- One row per group of today's root findings, with its incident: an earlier one that it continues, or a new one.
with sizes as (
    select lot, place, stands_out, count(*) as size, bool_or(is_critical) as has_critical from placed group by all
),

groups as materialized (
    select * from sizes inner join lots using (lot)
),

earlier_roots as not materialized (
    select id, url, cause, healed.healed is null as is_ill from healed where is_root
),

root_counts as (
    select id, count(*) as roots, count(*) filter (is_ill) as ill_roots from earlier_roots group by id
),

earlier as materialized (
    select
        id,
        lot_of(cause, why, mute) as lot,
        reach,
        place as place_before,
        pages,
        severity = 'critical' as was_critical,
        is_massive,
        roots,
        ill_roots
    from incidents_before
    inner join root_counts using (id)
),

relapses as (
    select lot, place, id, count(*) as relapsed
    from placed
    inner join lots using (lot)
    inner join earlier_roots using (url, cause)
    group by all
),

within_reach as (
    select lot, place, id, count(*) as reached
    from placed
    inner join earlier using (lot)
    inner join lots using (lot)
    where ill_roots > 0 and (is_explained or is_in(reach, url, template))
    group by all
),

candidates as (
    select
        *,
        -- Mostly the same pages are damaged again, or about as many in the same place.
        (relapsed * 2 >= size and (relapsed * 10 >= roots or ill_roots > 0))
        or (place = reach and size >= $critical_pages and size between pages / 2 and pages * 2 and ill_roots = 0)
            as is_relapse,
        reached >= 0.9 * size and place.type != 'page'
        -- A flood is news, and no part of an old trickle.
        and not (size >= greatest($critical_pages, 10 * pages) and not was_critical)
        and case
            when is_explained then was_critical or not has_critical or size >= $several
            -- An important page that is damaged on its own must not be lost among others.
            when size < $several and has_critical then was_critical and reach.type != 'site'
            when reach.type = 'site' and stands_out
                then place = place_before or (size < $critical_pages and not has_critical)
            else true
        end as is_growth
    from groups
    inner join earlier using (lot)
    left join relapses using (lot, place, id)
    left join within_reach using (lot, place, id)
),

matched as (
    select lot, place, arg_min(id, (is_relapse is not true, reach.type = 'site', -pages, id)) as id
    from candidates
    where is_relapse or is_growth
    group by all
),

-- Once a cause has several small incidents, the next gathers from the whole site, so that slow damage adds up.
crowded as (
    select lot from earlier where ill_roots > 0 and not is_massive group by lot having count(*) >= 3
)

select
    groups.*,
    matched.id is null as is_new,
    coalesce(matched.id, left(md5(concat_ws(chr(31), $site, $day, cause, why, mute, place.type, place.value)), 10))
        as id,
    if(
        size < $critical_pages and not has_critical and lot in (select lot from crowded), place_of('site', 'all'), place
    ) as reach
from groups
left join matched using (lot, place)
