-- One row per finding that belongs in an incident, with its cause and any mute that names it.
with found as materialized (
    select finding_rows.*, leaves, grade
    from finding_rows
    inner join finding_kinds using (kind)
    where (finding_rows.direction = 'worse' or $of_any_direction) and not tentative and kind != 'respelled'
),

-- One target explains the canonicals or redirects that lead to it, if it has a good share of those of its kind.
shared_targets as (
    select kind, target from found
    where kind in ('canonical_elsewhere', 'redirect_to_error') or starts_with(kind, 'moved_')
    group by kind, target
    qualify count(*) >= greatest(2, sum(count(*)) over (partition by kind) / 4)
    union
    select cause as kind, why as target from incidents_before where cause != 'blocked'
),

robots_lines as (
    select robots_url, robots_status, unnest(disallow_patterns(robots_txt, user_agent)) as pattern
    from robots_files
    where exists (select 1 from found where kind = 'blocked')
),

robots_rules as (
    select
        robots_url,
        pattern,
        if(robots_status >= 500, 'it answers ' || robots_status, 'Disallow: ' || pattern) as why,
        -- The pattern is turned into one for LIKE, in which only its * and a closing $ are special.
        replace(regexp_replace(coalesce(try(url_decode(pattern)), pattern), '([%_\\])', '\\\1', 'g'), '*', '%') as wild,
        if(ends_with(wild, '$'), wild[:-2], wild || '%') as like_pattern
    from robots_lines
),

blocked_paths as (
    select url, origin_of(url) || '/robots.txt' as robots_url, regexp_replace(url, '^https?://[^/]*', '') as path
    from found
    where kind = 'blocked'
),

-- As in robots.txt itself, the longest pattern that matches decides.
blocks as (
    select url, 'blocked' as kind, arg_max(why, (length(pattern), why)) as why
    from blocked_paths
    inner join robots_rules using (robots_url)
    where coalesce(try(url_decode(path)), path) like like_pattern escape '\'
    group by url
),

muted as (
    select url, found.kind, arg_max(mute, (coalesce(last_day, 'infinity'), -mute)) as mute
    from found
    inner join mutes on coalesce(found.kind = mutes.kind, true) and fits_mute(mute, url)
    group by url, found.kind
)

select
    found.* exclude (
        severity, direction, label, pages, linked_from, link_score, tentative, urgent, was_indexable, arrives_hidden
    ),
    -- A page that an earlier fault made unindexable weighs as it did before that.
    was_indexable or found.url in (select url from members_before where was_indexable and healed is null)
        as was_indexable,
    severity = 'critical' as is_critical,
    mute,
    coalesce(blocks.why, shared_targets.target) as why,
    case
        when found.kind = 'became_error' and is_refusal(try_cast(value_now as integer)) then 'refused'
        when found.kind = 'became_error' and value_now in ('404', '410') then 'gone'
        when found.kind in ('became_error', 'fetch_failed') then 'failing'
        when found.kind = 'back_but_noindex' then 'became_noindex'
        when found.kind = 'new_error' then 'broken_link'
        when found.kind = 'score_fell' then 'slower'
        when found.kind = 'disappeared' then 'unlinked'
        else found.kind
    end as cause
from found
left join shared_targets on found.kind = shared_targets.kind and found.target = shared_targets.target
left join blocks on found.kind = blocks.kind and found.url = blocks.url
left join muted on found.kind = muted.kind and found.url = muted.url
