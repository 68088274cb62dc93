-- One row per thing that happened to a page, before it is ranked. A page may have several.
with respelled as (
    select * from diff_rows where reason = 'respelled'
),

-- A respelled page is compared with its twin, so that a move to https hides no page that broke on the way.
twins as (
    select
        new.url,
        new.url_normid,
        new.status_now,
        old.status_before,
        new.status_now != old.status_before as status_changed,
        new.idx_now,
        old.idx_before,
        new.idx_now != old.idx_before as indexable_changed,
        new.not_indexable_reason,
        new.canon_now,
        old.canon_before,
        new.unknown_fields || old.unknown_fields as unknown,
        -- A canonical that was respelled with its page has not changed.
        not list_contains(unknown, 'canonical') and (
            (new.canon_now = new.url) is distinct from (old.canon_before = old.url)
            or (new.canon_now != new.url and url_normalized(new.canon_now) != url_normalized(old.canon_before)) is true
        ) as canonical_changed,
        new.title_now,
        old.title_before,
        differs(new.title_now, old.title_before, not list_contains(unknown, 'title')) as title_changed,
        new.description_now,
        old.description_before,
        differs(new.description_now, old.description_before, not list_contains(unknown, 'description'))
            as description_changed,
        new.h1_now,
        old.h1_before,
        differs(new.h1_now, old.h1_before, not list_contains(unknown, 'h1')) as h1_changed
    from respelled as new
    inner join respelled as old on new.moved_url = old.url
    where new.presence = 'appeared'
),

pairs as (
    select * from diff_rows where presence = 'both'
    union all by name
    select * from twins
),

-- These pages are in a table that has a column for indexability, and their cell is empty.
blank_verdicts as (
    select final_url from snapshot where indexable_known and indexable is null
),

-- When a page breaks or recovers, its title and the rest change with it: that is one finding, not six.
flagged as (
    select
        *,
        is_error(status_now) as is_broken,
        is_error(status_before) as was_broken,
        not is_broken and not was_broken as is_working,
        coalesce(not idx_now, false) as is_excluded,
        (idx_now and idx_before is null) is true or url in (select final_url from blank_verdicts) as was_or_is_blank,
        canonical_changed and canon_now != url as points_elsewhere
    from pairs
),

changes as (
    select
        url,
        url_normid,
        single_run,
        unnest([
            if(status_changed, finding(
                case
                    when is_broken and not was_broken then 'became_error'
                    when was_broken and not_indexable_reason = 'noindex' then 'back_but_noindex'
                    when was_broken and not is_broken and status_now is not null then 'recovered'
                    else 'status_changed'
                end, status_before, status_now
            ), null),
            if(is_working and indexable_changed, case
                when was_or_is_blank then finding('indexability_changed', idx_before, idx_now)
                when not is_excluded then finding('became_indexable', 'not indexable', 'indexable')
                when not_indexable_reason = 'noindex' then finding('became_noindex', 'indexable', 'noindex')
                when points_elsewhere is not true
                    then finding('became_non_indexable', 'indexable', coalesce(not_indexable_reason, 'not indexable'))
            end, null),
            if(is_working and canonical_changed, finding(
                if(points_elsewhere, 'canonical_elsewhere', 'canonical_changed'), canon_before, canon_now
            ), null),
            if(is_working and lcp_changed, finding(
                if(lcp_now > lcp_before, 'slower', 'faster'),
                printf('%.0f ms', lcp_before), printf('%.0f ms', lcp_now)
            ), null),
            if(is_working and score_changed, finding(
                if(score_now < score_before, 'score_fell', 'score_rose'), round(score_before, 1), round(score_now, 1)
            ), null),
            if(is_working and title_changed, finding('title_changed', title_before, title_now), null),
            if(
                is_working and description_changed,
                finding('description_changed', description_before, description_now), null
            ),
            if(is_working and h1_changed, finding('h1_changed', h1_before, h1_now), null)
        ]) as found
    from flagged
),

noindex_targets as (
    select final_url from snapshot where not_indexable_reason = 'noindex'
),

comings_and_goings as (
    select
        diff.url,
        diff.url_normid,
        is_error(diff.status_before) as was_broken,
        case
            when presence = 'appeared' and is_error(diff.status_now)
                then if(diff.url in (select url from broken_links), null, finding('new_error', null, diff.status_now))
            when presence = 'appeared' and reason = 'fetch_failed' and diff.not_indexable_reason = 'noindex'
                then finding('back_but_noindex', reason, diff.status_now)
            when presence = 'appeared'
                then finding(if(reason = 'new', 'new_page', 'page_returned'), nullif(reason, 'new'), diff.status_now)
            -- A redirect that loops or ends in an error is a finding of its own.
            when reason = 'redirects' and (redirect_diff.change = 'loop' or is_error(target_status) or target_failed)
                then null
            when reason = 'redirects' and idx_before and moved_url in (select final_url from noindex_targets)
                then finding('moved_to_noindex', diff.status_before, moved_url)
            when reason = 'redirects'
                then finding(if(was_broken, 'fixed_by_redirect', 'moved'), diff.status_before, moved_url)
            when was_broken then finding('error_gone', diff.status_before, reason)
            else finding(coalesce(reason, 'disappeared'), diff.status_before, null)
        end as found
    from diff_rows as diff
    left join redirect_diff using (url)
    where presence != 'both' and reason is distinct from 'respelled'
),

everything as (
    select * from changes
    union all by name
    select * from comings_and_goings
)

select
    url,
    url_normid,
    found.kind,
    found.value_before,
    found.value_now,
    single_run is true and found.kind in ('slower', 'faster', 'score_fell', 'score_rose') as tentative
from everything
where found is not null
