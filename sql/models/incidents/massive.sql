-- One row per incident of `weighed` whose mass makes it critical, in the site or a segment, alone or with others.
-- Damaged pages count among the indexable ones, since they would be but for the damage.
with lost as materialized (
    select distinct hash(url) as url_hash, hash(segment) as segment_hash from ill_pages where is_lost and was_indexable
),

site as materialized (
    select $site_share * (indexable + (select count(*) from lost)) as least_mass from census
),

heavy as materialized (
    select id, mass, mass >= (select least_mass from site) as fills_site from weighed where mass >= $critical_pages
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
    inner join heavy using (id)
    left join sampled_segments using (segment)
    where was_indexable and not fills_site
    group by id, segment
    having count(*) >= greatest($critical_pages, $segment_share * $stride * (any_value(sampled) - 5) / 4)
),

indexable_pages as (
    select hash(segment_of(url)) as segment_hash from site_pages where is_indexable
    union all
    select segment_hash from lost
),

segment_sizes as (
    select segment_hash, count(*) as indexable
    from indexable_pages
    semi join by_segment using (segment_hash)
    group by segment_hash
),

alone as materialized (
    select id from heavy where fills_site
    union
    select id from by_segment
    inner join segment_sizes using (segment_hash)
    where segment_mass >= $segment_share * indexable
),

lesser as (
    select id, lot_of(cause, why, mute) as lot, mass from weighed where id not in (select id from alone)
    union all
    select id, lot_of(cause, why, mute) as lot, mass from incidents_before
    where not is_massive and id in (select id from ill_pages) and id not in (select id from weighed)
),

-- One fault may have been split by place, or over several days, into parts that are each too light.
together as (
    select id from lesser
    qualify
        sum(mass) over (partition by lot) >= greatest($critical_pages, (select least_mass from site))
        and mass * 4 >= $critical_pages
)

select id, true as is_alone from alone
union all
select id, false as is_alone from weighed
semi join together using (id)
where has_grown or id in (select id from incidents_before where severity = 'critical')
