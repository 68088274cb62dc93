-- One row per incident and finding, today's and earlier ones. A finding that is repeated keeps its first day.
with led as materialized (
    select finding, id, is_root from held
    union all
    select finding, id, true as is_root from placed inner join groups using (lot, place)
),

assigned as (
    select * from led
    union all
    select followers.finding, id, false as is_root from followers inner join led on followers.leader = led.finding
),

ill as (
    select * from healed where healed.healed is null
),

arrived as materialized (
    select id, is_root, damage.* exclude (target_normid, grade, mute, why), $day::date as since, true as is_todays
    from damage
    inner join assigned on damage.rowid = assigned.finding
)

select
    arrived.* replace (
        coalesce(ill.since, arrived.since) as since,
        if(ill.id is null, arrived.value_before, ill.value_before) as value_before,
        arrived.is_critical or ill.is_critical is true as is_critical
    )
from arrived
left join ill using (id, url, kind)
union all by name
select *, false as is_todays from healed anti join arrived using (id, url, kind)
