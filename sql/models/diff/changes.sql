-- One row per page and changed field, with the kind of finding that it makes, if any.
-- When a page breaks or recovers, its title and the rest change with it: that is one finding, not six.
with by_field as (
    select
        *,
        is_error(status_now) as is_broken,
        is_error(status_before) as was_broken,
        canonical_changed and canon_now != url as points_elsewhere,
        case
            when is_broken and not was_broken then 'became_error'
            when was_broken and not_indexable_reason = 'noindex' then 'back_but_noindex'
            when was_broken and not is_broken and status_now is not null then 'recovered'
            else 'status_changed'
        end as status_kind,
        case
            when is_left_empty or (idx_now and idx_before is null) then 'indexability_changed'
            when idx_now is not false then 'became_indexable'
            when not_indexable_reason = 'noindex' then 'became_noindex'
            when points_elsewhere is not true then 'became_non_indexable'
        end as indexable_kind,
        unnest(list_filter(
            [
                if(${compared_flag}_changed, '${compared_name}', null),
                null
            ],
            lambda name: name is not null
        )) as field
    from compared
    where presence = 'both'
)

select
    url,
    field,
    case field
        when '${compared_name}' then ${compared_stem}_before::varchar
    end as value_before,
    case field
        when '${compared_name}' then ${compared_stem}_now::varchar
    end as value_now,
    $day_before::date as day_before,
    case
        when field = 'status' then status_kind
        when is_broken or was_broken then null
        when field = 'indexable' then indexable_kind
        when field = 'canonical_url' then if(points_elsewhere, 'canonical_elsewhere', 'canonical_changed')
        when field = 'lcp_ms' then if(lcp_now > lcp_before, 'slower', 'faster')
        when field = 'composite' then if(score_now < score_before, 'score_fell', 'score_rose')
        when field = '${quiet_name}' then null
        else field || '_changed'
    end as kind,
    single_run and field in ('lcp_ms', 'composite') as tentative,
    not_indexable_reason,
    url_normid
from by_field
