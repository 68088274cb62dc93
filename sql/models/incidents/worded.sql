-- One row per incident of `weighed`, with its sentence.
with parts as (
    select
        *,
        case
            when place.type = 'site' then ''
            when place.type = 'folder' and regexp_full_match(place.value, '[^/]*/') then ' on ' || place.value[:-2]
            when place.type = 'segment' then ' in the segment ' || place.value
            when place.type = 'stem' then ' named ' || place.value || '*'
            when place.type = 'parameter' then ' with the parameter ' || place.value
            when place.type = 'template' then ' with the template of ' || first_url
            else ' in ' || place.value
        end as whereabouts,
        case
            when named = 1 then coalesce(first_url, any_url)
            -- These URLs are no pages of the site, so there is nothing to count them against.
            when kind in ('broken_link', 'new_error') or (kind like 'redirect%' and kind != 'redirect_to_error')
                then thousands(named) || ' URLs' || whereabouts
            when named = among then 'All ' || thousands(named) || ' pages' || whereabouts
            else thousands(named) || ' of ' || thousands(among) || ' pages' || whereabouts
        end as subject,
        case
            when is_one_kind and len(statuses) <= 3 and statuses[1] != '0'
                then 'began to answer ' || array_to_string(statuses, ' or ')
            when kind = 'canonical_elsewhere' and least_value = greatest_value
                then 'got a canonical that points to ' || least_value
            when
                kind = 'canonical_elsewhere' and origin_of(least_value) = origin_of(greatest_value)
                and origin_of(least_value) not in (origin_of(first_url), '')
                then 'got a canonical on ' || origin_of(least_value)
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
    *,
    if(cause = 'refused' and roots > 0 and pages > 1, 'The crawler is being refused: ', '')
    || subject || ' ' || predicate || consequences || '.' as summary
from parts
