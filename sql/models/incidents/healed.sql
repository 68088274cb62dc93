-- One row per finding of an earlier incident that is still remembered, with whether its page is well again.
-- Only what is critical and not muted is remembered for good.
with remembered as (
    select
        members_before.*,
        -- A link to a page that refused the crawler is broken only for as long as that lasts.
        if(incident.cause = 'refused' and members_before.cause = 'broken_link', 'refused', members_before.cause)
            as ill_of,
        incident.cause as root_cause,
        incident.why as root_why
    from members_before
    inner join incidents_before as incident using (id)
    where
        in_scope(url, $included::varchar, $excluded::varchar)
        and not (incident.severity != 'critical' and is_due(grown, $forget_through))
        and not ((incident.severity != 'critical' or state = 'muted') and is_due(unseen_since, $forget_through))
),

-- While much of the site is out of reach, a link that is not met may still be there.
lost as (
    select url from damage where cause in ('unlinked', 'not_crawled', 'blocked')
    union all
    select url from members_before
    inner join sightings using (url)
    semi join incidents_before on members_before.id = incidents_before.id and severity = 'critical'
    where healed is null and cause in ('unlinked', 'not_crawled', 'blocked') and outcome is null
),

-- A page that is now gone or redirected has plainly left its earlier fault behind, for a new incident.
-- An error that may pass does not show that, and a new canonical shows it only of an old one.
superseded as (
    select distinct id, url
    from remembered
    inner join damage using (url)
    where
        healed is null and root_cause != 'slower'
        and (damage.cause != root_cause or damage.why != coalesce(root_why, ''))
        and (
            damage.cause in ('gone', 'redirect_to_error', 'redirect_loop') or starts_with(damage.cause, 'moved_')
            or (damage.cause = 'canonical_elsewhere' and root_cause = 'canonical_elsewhere')
        )
),

judged as (
    select
        remembered.*,
        works,
        hops,
        indexable,
        outcome is not null as is_met,
        may_be_linked,
        healed is null and case ill_of
            when 'refused' then outcome = 'answer' and not is_refusal(status)
            when 'broken_link'
                then works or (not may_be_linked and (select count(*) from lost) * 4 < (select count(*) from snapshot))
            when 'became_noindex' then works and lacks_noindex
            when 'moved_to_noindex' then works and lacks_noindex
            when 'became_non_indexable' then works and indexable
            when 'canonical_elsewhere'
                then works and canonical_known and coalesce(canonical_url, end_url) in (end_url, value_before)
            when 'moved_to_one_page' then works and end_url != target
            when 'moved_off_site' then works and host_of(end_url) != host_of(target)
            when 'redirect_chain'
                then works and hops <= greatest(1, try_cast(regexp_extract(value_before, '(\d+) hops', 1) as integer))
            when 'slower'
                then if(
                        kind = 'slower',
                        is_back(round(lcp_ms), figure(value_before), figure(value_now), $lcp_tolerance),
                        is_back(-round(composite, 1), -figure(value_before), -figure(value_now), $score_tolerance)
                    )
            when 'blocked' then outcome in ('answer', 'failed')
            when 'unlinked' then outcome in ('answer', 'failed')
            when 'not_crawled' then outcome in ('answer', 'failed')
            else works
        end is true or (healed is null and superseded.id is not null) as heals
    from remembered
    left join sightings using (url)
    left join superseded using (id, url)
),

-- When nearly all of an incident's pages are back, the few that nothing links to have simply left the site.
finished as (
    select id from judged
    group by id
    having
        bool_or(heals)
        and count(*) filter (healed is null and not heals) * 5 <= count(*)
        and count(*) filter (healed is null and not heals and (is_met or may_be_linked)) = 0
)

select
    * exclude (ill_of, root_cause, root_why, works, hops, indexable, is_met, may_be_linked, heals) replace (
        if(heals or (healed is null and id in (select id from finished)), $day::date, healed) as healed,
        if(healed is null and not is_met, coalesce(unseen_since, $day::date), null) as unseen_since,
        case
            when healed is not null or not $is_crawled then leaves
            when not works or hops > 0 then 'nothing'
            when not indexable then 'hidden'
            else 'indexable'
        end as leaves
    )
from judged
