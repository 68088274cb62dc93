-- One row per incident that has gained or lost pages today and still has some: their numbers, and where they are.
with ill_counts as (
    select id, count(*) as ill from ill_pages group by id
),

changed as materialized (
    select id from members where is_todays or healed = $day::date
    union
    select id from incidents_before inner join ill_counts using (id) where ill != pages
),

identities as (
    select id, cause, why, mute, reach, place from incidents_before
    union all
    select id, cause, why, mute, reach, place from groups where is_new
),

counts as materialized (
    select
        id,
        count(*) as pages,
        round(sum(pagerank), 12) as pagerank,
        bool_or(is_critical) as has_critical,
        count(*) filter (was_indexable) as weight,
        count(*) filter (was_indexable and is_todays) as weight_gained,
        bool_or(is_todays) as has_grown,
        count(*) filter (is_root) as roots,
        count(*) filter (is_root and is_gone) as roots_gone,
        count(*) filter (is_gone) as pages_gone,
        min(url) filter (is_root) as first_url,
        max(url) filter (is_root) as last_url,
        min(url) as any_url,
        bool_and(is_in(reach, url, template)) filter (is_root) as is_within_reach,
        bool_and(is_in(place, url, template)) filter (is_root) as is_within_place
    from ill_pages
    semi join changed using (id)
    inner join identities using (id)
    group by id
),

findings as (
    select
        id,
        arg_min(kind, (not is_root, grade)) as kind,
        arg_min(phrase, (not is_root, grade)) as phrase,
        min(value_now) filter (is_root) as least_value,
        max(value_now) filter (is_root) as greatest_value,
        list_sort(list(distinct value_now) filter (is_root and kind = 'became_error')) as statuses,
        min(grade) filter (is_root) = max(grade) filter (is_root) as is_one_kind
    from members
    inner join finding_kinds using (kind)
    where healed is null
    group by id
),

hosts as (
    select place.value as host from healthy where place.type = 'folder' and regexp_full_match(place.value, '[^/]*/')
)

select
    * exclude (place),
    -- URLs in order share a folder if the first and the last do.
    shared_folder(path_of(first_url), path_of(last_url)) as folder,
    case
        when roots = 0 then place_of('site', 'all')
        when is_within_reach and reach.type != 'site' and (reach.type != 'segment' or $has_segments) then reach
        when is_within_place and not has_grown then identities.place
        when host_of(first_url) != host_of(last_url) then place_of('site', 'all')
        when exists (select 1 from hosts where host != host_of(first_url) || '/')
            then place_of('folder', host_of(first_url) || folder)
        when folder != '/' then place_of('path', folder)
        else place_of('site', 'all')
    end as place
from counts
inner join identities using (id)
inner join findings using (id)
