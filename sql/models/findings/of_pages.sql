-- One row per thing that happened to a page, before it is ranked. A page may have several.
with of_fields as (
    select
        url,
        url_normid,
        tentative,
        if(kind = 'canonical_elsewhere', value_now, null) as target,
        case
            when kind = 'became_indexable' then finding(kind, 'not indexable', 'indexable')
            when kind in ('became_noindex', 'became_non_indexable')
                then finding(kind, 'indexable', coalesce(not_indexable_reason, 'not indexable'))
            when field = 'lcp_ms'
                then finding(kind, printf('%.0f ms', value_before::double), printf('%.0f ms', value_now::double))
            when field = 'composite' then finding(kind, round(value_before::double, 1), round(value_now::double, 1))
            else finding(kind, value_before, value_now)
        end as found
    from change_rows
    where
        kind is not null
        -- A field that has left the settings is in the stored changes until the day is built again.
        and field in (
            '${compared_name}',
            ''
        )
),

noindex_targets as (
    select final_url from snapshot where not_indexable_reason = 'noindex'
),

-- Search engines take many pages that redirect to one page for lost ones, above all to a home page.
crowded_targets as (
    select moved_url from diff_rows
    where presence = 'disappeared' and reason = 'redirects' and not is_error(status_before)
    group by moved_url
    having count(*) >= if(is_home(moved_url), 3, 10)
),

comings_and_goings as (
    select
        diff.url,
        diff.url_normid,
        is_error(diff.status_before) as was_broken,
        if(presence = 'disappeared', moved_url, null) as target,
        idx_now,
        case
            when presence = 'appeared' and is_error(diff.status_now)
                then if(url in (select url from broken_link_rows), null, finding('new_error', null, diff.status_now))
            when presence = 'appeared' and reason = 'fetch_failed' and diff.not_indexable_reason = 'noindex'
                then finding('back_but_noindex', reason, diff.status_now)
            when presence = 'appeared'
                then finding(if(reason = 'new', 'new_page', 'page_returned'), nullif(reason, 'new'), diff.status_now)
            -- A redirect that loops or ends in an error is a finding of its own.
            when reason = 'redirects' and (redirect.change = 'loop' or is_error(target_status) or target_failed)
                then null
            when reason = 'redirects' and idx_before and moved_url in (select final_url from noindex_targets)
                then finding('moved_to_noindex', diff.status_before, moved_url)
            when reason = 'redirects' and not was_broken and moved_url in (select moved_url from crowded_targets)
                then finding('moved_to_one_page', diff.status_before, moved_url)
            when reason = 'redirects'
                then finding(if(was_broken, 'fixed_by_redirect', 'moved'), diff.status_before, moved_url)
            when was_broken then finding('error_gone', diff.status_before, reason)
            else finding(coalesce(reason, 'disappeared'), diff.status_before, null)
        end as found
    from diff_rows as diff
    left join redirect_diff_rows as redirect using (url)
    where presence != 'both' and reason is distinct from 'respelled'
),

everything as (
    select * from of_fields
    union all by name
    select * from comings_and_goings
)

select
    url,
    url_normid,
    found.kind,
    found.value_before,
    found.value_now,
    target,
    idx_now is false as arrives_hidden,
    tentative
from everything
where found is not null
