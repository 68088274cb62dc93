-- One row per fetch of the day. A revisit borrows its body's fields, while its own status and headers win.
select
    own.* replace (
        coalesce(own.status, original.status) as status,
        coalesce(own.status_known or original.status_known, false) as status_known,
        coalesce(own.content_type, original.content_type) as content_type,
        if(own.status is null, coalesce(own.location, original.location), own.location) as location,
        coalesce(own.location_normid, original.location_normid) as location_normid,
        coalesce(own.refresh_normid, original.refresh_normid) as refresh_normid,
        coalesce(own.header_noindex, original.header_noindex) as header_noindex,
        coalesce(own.header_nofollow, original.header_nofollow) as header_nofollow,
        coalesce(own.header_canonical, original.header_canonical) as header_canonical,
        coalesce(own.meta_noindex, original.meta_noindex) as meta_noindex,
        coalesce(own.meta_nofollow, original.meta_nofollow) as meta_nofollow,
        -- A relative canonical means something else under another URL.
        if(
            original.canonical_is_relative and original.url_canonical != own.url_canonical,
            null,
            coalesce(own.html_canonical, original.html_canonical)
        ) as html_canonical,
        coalesce(own.refresh, nullif(original.refresh, original.url_canonical)) as refresh,
        coalesce(own.title, original.title) as title,
        coalesce(own.description, original.description) as description,
        coalesce(own.h1, original.h1) as h1,
        coalesce(own.robots_txt, original.robots_txt) as robots_txt,
        if(
            own.is_revisit and lender_version is null,
            'the original of this revisit is missing',
            coalesce(own.problem, original.problem)
        ) as problem
    ),
    chunks.chunk_name,
    chunks.chunk_order,
    if(own.links_known, own.chunk_version, lender_version) as links_version,
    if(own.links_known, own.position, original.position) as links_position,
    lender_version is not null as links_borrowed
from chunk_pages as own
inner join chunks using (chunk_version)
left join loans using (chunk_version, position)
