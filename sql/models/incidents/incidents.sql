-- One row per incident as of the day, with what people are to be told of it.
with merged as (
    select
        id,
        old,
        new,
        id in (select id from ill_pages) as is_ill
    from incidents_before as old
    full outer join worded as new using (id)  -- noqa: AL05
    -- An incident whose pages were all forgotten, or left the scope, ends without having been resolved.
    where is_ill or old.state = 'resolved' or id in (select id from members where healed = $day::date)
),

judged as (
    select
        id,
        old,
        coalesce(new.kind, old.kind) as kind,
        (old.state != 'resolved' and old.peak_pages > new.pages) is not true and new.id is not null as is_at_peak,
        if(is_at_peak, new.pages, old.peak_pages) as peak_pages,
        if(is_at_peak, new.summary, old.peak_summary) as peak_summary,
        -- A resolved incident is told as it was at its worst, and not by the last few pages to get well.
        if(is_ill, coalesce(new.summary, old.summary), old.peak_summary) as summary,
        if(is_ill, coalesce(new.pages, old.pages), old.peak_pages) as pages,
        if(new.id is null, old.pagerank, new.pagerank) as pagerank,
        coalesce(old.cause, new.cause) as cause,
        coalesce(old.why, new.why) as why,
        coalesce(old.mute, new.mute) as mute,
        coalesce(old.reach, new.reach) as reach,
        coalesce(new.place, old.place) as place,
        if(is_ill, coalesce(new.mass, old.mass), 0) as mass,
        is_ill and if(new.id is null, old.is_massive, id in (select id from massive where is_alone)) as is_massive,
        coalesce(old.opened, $day::date) as opened,
        if(new.has_grown, $day::date, old.grown) as grown,
        if(is_ill, null, coalesce(old.resolved, $day::date)) as resolved,
        case
            when not is_ill and old.is_awaited then 'critical'
            when new.id is null then old.severity
            when new.has_critical or id in (select id from massive) then 'critical'
            else 'warning'
        end as severity
    from merged
),

stated as (
    select
        judged.*,
        mutes.reason as mute_reason,
        case
            when resolved is not null then 'resolved'
            when mute is not null then 'muted'
            when severity = 'warning' and $day::date - opened >= $accept_after_days then 'accepted'
            else 'open'
        end as state,
        state = 'open' and severity = 'critical' as is_alarming,
        case
            when not is_alarming then 0
            -- A day that only measured cannot show that a fault has lasted.
            when $is_crawled or grown = $day::date then least(2, coalesce(old.critical_crawls, 0) + 1)
            else old.critical_crawls
        end as critical_crawls,
        (
            old.flapping or (old.state = 'resolved' and resolved is null)
            or (is_alarming and old.critical_crawls = 0 and old.told_pages is not null)
        ) is true as flapping,
        case
            when resolved is not null then if(old.is_awaited, 'resolved', null)
            when not is_alarming then null
            when old.is_told then if(pages >= 2 * old.told_pages, 'grew', null)
            when old.told_pages is null or critical_crawls = 2 then 'opened'
        end as event
    from judged
    left join mutes using (mute)
)

select
    * exclude (old, is_alarming, is_at_peak),
    if(event in ('opened', 'grew'), pages, old.told_pages) as told_pages,
    is_alarming and (old.is_told or event = 'opened') is true as is_told,
    resolved is null and (old.is_awaited or event = 'opened') is true as is_awaited
from stated
where not is_due(resolved, $close_through)
