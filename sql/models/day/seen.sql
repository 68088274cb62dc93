-- One row per fetch of the day. A revisit is taken with what it borrowed.
with whole as (
    select * from chunk_pages where is_revisit is not true
    union all
    select * from revisit_pages
),

marked as (
    select
        *,
        -- A 206 holds a fragment of a body. It shows that the URL answers, and nothing of the page.
        (status = 206 and file_offset is not null) is true as is_fragment,
        -- Cloudflare disguises mail addresses as links to this path. What a crawler gets there is no document.
        ends_with(url_canonical, '/cdn-cgi/l/email-protection') as is_mail,
        not is_fragment and not is_mail as is_sound
    from whole
)

select
    marked.* exclude (is_fragment, is_mail, is_sound) replace (
        if(is_sound, status, null) as status,
        is_sound and coalesce(status_known, false) as status_known,
        if(is_mail, 'mail', fetch_dest) as fetch_dest,
        if(is_sound, ${field}, null) as ${field},
        if(is_sound, html_canonical, null) as html_canonical,
        if(is_sound, meta_noindex, null) as meta_noindex
    ),
    chunks.chunk_name,
    chunks.datasource,
    chunks.chunk_order,
    if(links_known and is_sound, chunk_version, null) as links_version,
    if(links_known and is_sound, position, null) as links_position
from marked
inner join chunks using (chunk_version)
