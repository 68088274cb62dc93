create macro finding(what, value_before, value_now) as {
    'kind': what, 'value_before': value_before::varchar, 'value_now': value_now::varchar
};

create macro chain_end(target, hops) as if(hops > 1, printf('%s (%d hops)', target, hops), target);

-- The segment of a URL in a site that names none.
create macro first_folder(url) as coalesce(nullif(regexp_extract(url, '^(?:[a-z]+://[^/]*)?(/[^/?]+/)', 1), ''), '/');
