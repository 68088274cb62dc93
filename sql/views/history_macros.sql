-- The day of a published file.
create macro day_of(path) as parse_filename(parse_dirpath(path))::date;

-- Whether a published snapshot holds a site's own field, as the settings now declare it.
create macro has_field(path, signed_name) as list_contains(snapshots_with(signed_name), path);

-- Whether a field has no columns in `diff`, so that only `changes` tells of it.
create macro is_unlisted(field) as (
    false
    or field = '${unlisted_name}'
);

create macro whole(number) as printf('%.0f', number);

create macro field_change(what, value_before, value_now) as {
    'what': what, 'value_before': value_before::varchar, 'value_now': value_now::varchar
};

-- A row of a diff as a list of what it says, with the values before and now.
create macro field_changes(page) as list_filter(
    [
        if(page.presence = 'appeared', field_change('appeared', null, page.status_now), null),
        if(page.presence = 'disappeared', field_change('disappeared', page.status_before, null), null),
        if(page.status_changed, field_change('status', page.status_before, page.status_now), null),
        if(page.indexable_changed, field_change('indexable', page.idx_before, page.idx_now), null),
        if(page.canonical_changed, field_change('canonical', page.canon_before, page.canon_now), null),
        if(page.${listed}_changed, field_change('${listed}', page.${listed}_before, page.${listed}_now), null),
        if(page.lcp_changed, field_change('lcp_ms', whole(page.lcp_before), whole(page.lcp_now)), null),
        if(page.score_changed, field_change('score', round(page.score_before, 1), round(page.score_now, 1)), null)
    ],
    lambda change: change is not null
);
