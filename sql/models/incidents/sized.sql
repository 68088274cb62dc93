-- One row per incident of `tallies`, with its sentence, and whether its mass makes it critical.
with places as materialized (
    select distinct place from tallies where pages > 1 and place.type != 'site'
),

-- These pages count among the indexable ones, since they would be but for the damage.
lost as materialized (
    select distinct hash(url) as url_hash, hash(segment) as segment_hash from ill_pages where is_lost and was_indexable
),

site as materialized (
    select working, census.indexable + (select count(*) from lost) as indexable from census
),

place_sizes as (
    select place, count(*) as working from site_pages inner join places on is_in(place, url, template) group by place
    union all
    select place_of('site', 'all') as place, working from site
),

-- Pages that come make up for pages that go, and faster pages for slower ones: that is churn or noise.
offsets (cause, kind) as (
    values
    ('unlinked', 'new_page'), ('unlinked', 'page_returned'), ('not_crawled', 'new_page'),
    ('not_crawled', 'page_returned'), ('gone', 'new_page'), ('moved_to_one_page', 'new_page'),
    ('broken_link', 'error_gone'), ('slower', 'faster'), ('slower', 'score_rose')
),

-- Folders that differ only in a number count as one, as /2026/12/ and /2027/01/ do.
gains as materialized (
    select id, url, reach, numberless(segment) as segment
    from finding_rows
    inner join offsets using (kind)
    inner join (select id, cause, reach from tallies) using (cause)
),

segments_cut_off as (
    select distinct id, numberless(segment) as segment from ill_pages where not is_root
),

arrivals as (
    select id, count(distinct url) as arrived
    from gains
    left join segments_cut_off using (id, segment)
    where
        segments_cut_off.id is not null or reach.type = 'template' or is_in(reach, url, null)
        or (
            reach.type in ('path', 'folder')
            and is_in(place_of(reach.type, numberless(reach.value)), numberless(url), null)
        )
    group by id
),

weighed as materialized (
    select
        tallies.*,
        if(roots > 0, roots, tallies.pages) as named,
        greatest(named, coalesce(working, 0) + if(roots > 0, roots_gone, pages_gone)) as among,
        -- When half of a place answers 404, new pages there do not make up for it.
        weight_gained - if(tallies.cause = 'gone' and named * 2 >= among, 0, 1.5 * coalesce(arrived, 0)) as gain,
        least(weight, greatest(0, coalesce(earlier.mass, 0) + if(is_massive, greatest(0, gain), gain))) as mass
    from tallies
    left join place_sizes using (place)
    left join arrivals using (id)
    left join incidents_before as earlier using (id)
),

sampled_segments as (
    select segment_of(page.url) as segment, count(*) as sampled
    from (select unnest(census.sampled) as page from census)
    group by segment
),

-- Counting a segment's pages takes a pass over the site, which is spared if the sample shows it to be far too large.
by_segment as materialized (
    select id, hash(segment) as segment_hash, least(count(*), any_value(mass)) as segment_mass
    from ill_pages
    inner join weighed using (id)
    left join sampled_segments using (segment)
    where was_indexable and mass >= $critical_pages and mass < $site_share * (select indexable from site)
    group by id, segment
    having count(*) >= greatest($critical_pages, $segment_share * $stride * (any_value(sampled) - 5) / 4)
),

segment_sizes as (
    select segment_hash, count(*) as indexable
    from (
        select hash(segment_of(url)) as segment_hash from site_pages where is_indexable
        union all
        select segment_hash from lost
    )
    semi join by_segment using (segment_hash)
    group by segment_hash
),

worded as (
    select
        *,
        case place.type
            when 'site' then ''
            when 'folder' then if(regexp_full_match(place.value, '[^/]*/'), ' on ' || place.value[:-2], ' in ' || place.value)
            when 'segment' then ' in the segment ' || place.value
            when 'stem' then ' named ' || place.value || '*'
            when 'parameter' then ' with the parameter ' || place.value
            when 'template' then ' with the template of ' || first_url
            else ' in ' || place.value
        end as whereabouts,
        case
            when named = 1 then coalesce(first_url, any_url)
            -- These URLs are no pages of the site, so there is nothing to count them against.
            when kind in ('broken_link', 'new_error') or (kind like 'redirect%' and not ends_with(kind, 'error'))
                then thousands(named) || ' URLs' || whereabouts
            when named = among then 'All ' || thousands(named) || ' pages' || whereabouts
            else thousands(named) || ' of ' || thousands(among) || ' pages' || whereabouts
        end as subject,
        case
            when kind = 'became_error' and is_one_kind and shared_value != '0' then 'began to answer ' || shared_value
            when kind = 'canonical_elsewhere' and shared_value is not null
                then 'got a canonical that points to ' || shared_value
            when why is not null and roots > 0 then phrase || ' (' || why || ')'
            else phrase
        end as predicate,
        case
            when roots = 0 or pages = roots then ''
            when pages = roots + 1 then ', and 1 more URL is affected'
            else ', and ' || thousands(pages - roots) || ' more URLs are affected'
        end as consequences
    from weighed
)

select
    id, kind, cause, why, mute, reach, place, pages, pagerank, has_critical, has_grown, mass,
    if(cause = 'refused' and roots > 0 and pages > 1, 'The crawler is being refused: ', '')
    || subject || ' ' || predicate || consequences || '.' as summary,
    mass >= $critical_pages and (
        mass >= $site_share * (select indexable from site)
        or id in (
            select id from by_segment inner join segment_sizes using (segment_hash)
            where segment_mass >= $segment_share * indexable
        )
    ) as is_massive
from worded
