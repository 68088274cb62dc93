-- One row per fetch of the day's chunks, with every URL that it names in the current spelling.
select
    as_stored.* replace (
        coalesce(own.canonical, url_canonical) as url_canonical,
        coalesce(own.normalized, url_normalized) as url_normalized,
        coalesce(own.normid, url_normid) as url_normid,
        coalesce(own.key, url_key) as url_key,
        coalesce(located.canonical, location) as location,
        coalesce(located.normid, location_normid) as location_normid,
        coalesce(refreshed.canonical, refresh) as refresh,
        coalesce(refreshed.normid, refresh_normid) as refresh_normid,
        coalesce(in_header.canonical, header_canonical) as header_canonical,
        coalesce(in_html.canonical, html_canonical) as html_canonical
    )
from stored_chunk_pages as as_stored
left join respellings as own on as_stored.url_canonical = own.url
left join respellings as located on as_stored.location = located.url
left join respellings as refreshed on as_stored.refresh = refreshed.url
left join respellings as in_header on as_stored.header_canonical = in_header.url
left join respellings as in_html on as_stored.html_canonical = in_html.url
