-- A place is a part of a site that a few words describe.
create macro place_of(place_type, place_value) as { 'type': place_type, 'value': place_value };

-- A URL's path, ending in one slash, so that /shop counts as a page of /shop/.
create macro path_of(url) as rtrim(regexp_extract(url, '^(?:[a-z]+://[^/]*)?([^?#]*)', 1), '/') || '/';

-- What the names of numbered or hyphenated pages start with: /item- for /item-12, and /p for /p12.
create macro stem_of(url) as regexp_replace(
    regexp_extract(path_of(url), '^(.*/[^/\d_-]+[\d_-])[^/]*/$', 1), '\d$', ''
);

create macro parameters_of(url) as list_distinct(regexp_extract_all(url, '[?&]([^=&#]+)', 1));

create macro folders_of(url) as list_filter(
    [
        regexp_extract(path_of(url), '^/(?:[^/]*/){1}'), regexp_extract(path_of(url), '^/(?:[^/]*/){2}'),
        regexp_extract(path_of(url), '^/(?:[^/]*/){3}'), regexp_extract(path_of(url), '^/(?:[^/]*/){4}')
    ],
    lambda folder: folder != ''
);

-- Every place that a page is in. A `path` is a folder on any host, and a `folder` is one on a single host.
create macro places_of(url, template, has_segments) as list_filter(
    [
        place_of('site', 'all'),
        place_of('folder', host_of(url) || '/'),
        place_of('segment', if(has_segments, nullif(segment_of(url), 'other'), null)),
        place_of('stem', stem_of(url)),
        place_of('template', template)
    ]
    || list_transform(folders_of(url), lambda folder: place_of('path', folder))
    || list_transform(folders_of(url), lambda folder: place_of('folder', host_of(url) || folder))
    || list_transform(parameters_of(url), lambda parameter: place_of('parameter', parameter)),
    lambda place: place.value != ''
);

-- Each `contains` spares most URLs the patterns after it.
create macro is_in(place, url, template) as case
    when place.type = 'site' then true
    when place.type = 'template' then template is not distinct from place.value
    when place.type = 'segment' then segment_of(url) = place.value
    when not contains(url, rtrim(place.value, '/')) then false
    when place.type = 'path' then starts_with(path_of(url), place.value)
    when place.type = 'folder' then starts_with(host_of(url) || path_of(url), place.value)
    when place.type = 'stem' then stem_of(url) = place.value
    when place.type = 'parameter' then list_contains(parameters_of(url), place.value)
    else url = place.value
end;

-- The deepest folder that two paths share.
create macro shared_folder(path_a, path_b) as coalesce(
    list_last(list_filter(folders_of(path_a), lambda folder: starts_with(path_b, folder))), '/'
);

create macro numberless(text) as regexp_replace(text, '\d+', '0', 'g');

-- The log-likelihood that a place's pages are damaged or healthy as they are, if all ran the same risk.
create macro likelihood(damaged, healthy) as (
    damaged * ln(greatest(damaged, 1)) + healthy * ln(greatest(healthy, 1))
    - (damaged + healthy) * ln(greatest(damaged + healthy, 1))
);

-- Findings can share an incident only if they are of one lot.
create macro lot_of(cause, why, mute) as concat_ws(chr(31), cause, coalesce(why, ''), mute);

create macro is_refusal(status) as coalesce(status in (401, 403, 429), false);

-- Whether a measurement that rose has come down again: to within the tolerance, or three quarters of the way.
create macro is_back(value_today, value_before, value_risen, tolerance) as (
    value_today <= value_before + greatest(tolerance, (value_risen - value_before) / 4)
);

create macro is_due(day, forget_through) as coalesce(day <= forget_through::date, false);

create macro thousands(number) as format('{:,}', number::bigint);
