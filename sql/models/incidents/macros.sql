-- A place is a part of a site that a few words describe.
create macro place_of(place_type, place_value) as { 'type': place_type, 'value': place_value };

create macro path_start(url) as strpos(url, '/') + 2 + strlen(split_part(url, '/', 3));

-- A URL's path, ending in one slash, so that /shop counts as a page of /shop/.
create macro path_of(url) as regexp_replace(url, '^(?:[a-z]+://[^/]*)?([^?#]*?)/*(?:[?#].*)?$', '\1/');

-- What the names of numbered or hyphenated pages start with: /item- for /item-12, and /p for /p12.
create macro stem_of(path) as regexp_replace(regexp_extract(path, '^(.*/[^/\d_-]+[\d_-])[^/]*/$', 1), '\d$', '');

create macro parameters_of(url) as list_distinct(regexp_extract_all(url, '[?&]([^=&#]+)', 1));

create macro folders_of(path) as [
    regexp_extract(path, '^/(?:[^/]*/){1}'), regexp_extract(path, '^/(?:[^/]*/){2}'),
    regexp_extract(path, '^/(?:[^/]*/){3}'), regexp_extract(path, '^/(?:[^/]*/){4}')
];

-- One row per page of a relation and place that it is in. A `path` is a folder on any host, and a `folder` is on one.
create macro places_of(pages, has_segments) as table (
    with split as materialized (
        select *, host_of(url) as host, path_of(url) as path from query_table(pages)
    ),

    folders as materialized (
        select page, host, unnest(folders_of(path)) as folder from split
    ),

    places (page, place_type, place_value) as (
        select page, 'site', 'all' from split
        union all
        select page, 'folder', host || '/' from split
        union all
        select page, 'segment', nullif(segment_of(url), 'other') from split where has_segments
        union all
        select page, 'stem', stem_of(path) from split
        union all
        select page, 'template', template from split
        union all
        select page, 'parameter', unnest(parameters_of(url)) from split where contains(url, '?')
        union all
        select page, 'path', folder from folders
        union all
        select page, 'folder', host || nullif(folder, '') from folders
    )

    select page, place_of(place_type, place_value) as place from places where place_value != ''
);

-- The searches for plain text settle most URLs, and spare them the work after that.
create macro is_in(place, url, template) as case
    when place.type = 'site' then true
    when place.type = 'template' then template is not distinct from place.value
    when place.type = 'segment' then segment_of(url) = place.value
    when not contains(url, left(place.value, -1)) then false
    when place.type = 'path' and strpos(url, place.value) = path_start(url) then true
    when place.type = 'path' then starts_with(path_of(url), place.value)
    when place.type = 'folder' then starts_with(host_of(url) || path_of(url), place.value)
    when place.type = 'stem' then stem_of(path_of(url)) = place.value
    when place.type = 'parameter' then list_contains(parameters_of(url), place.value)
    else url = place.value
end;

-- The deepest folder that two paths share.
create macro shared_folder(path_a, path_b) as coalesce(
    list_last(list_filter(folders_of(path_a), lambda folder: folder != '' and starts_with(path_b, folder))), '/'
);

create macro numberless(text) as regexp_replace(text, '\d+', '0', 'g');

-- The log-likelihood that a place's pages are damaged or healthy as they are, if all ran the same risk.
create macro likelihood(damaged, healthy) as (
    damaged * ln(greatest(damaged, 1)) + healthy * ln(greatest(healthy, 1))
    - (damaged + healthy) * ln(greatest(damaged + healthy, 1))
);

-- Findings can share an incident only if they are of one lot.
create macro lot_of(cause, why, mute) as hash(cause, why, mute);

create macro is_refusal(status) as coalesce(status in (401, 403, 429), false);

-- The number in a finding's value, such as "1200 ms".
create macro figure(text) as try_cast(split_part(text, ' ', 1) as double);

-- Whether a measurement that rose has come down again: to within the tolerance, or three quarters of the way.
create macro is_back(value_today, value_before, value_risen, tolerance) as (
    value_today <= value_before + greatest(tolerance, (value_risen - value_before) / 4)
);

create macro is_due(day, forget_through) as coalesce(day <= forget_through::date, false);

create macro thousands(number) as format('{:,}', number::bigint);
