-- One row per fetch of the day. A revisit is taken with what it borrowed.
with whole as (
    select * from chunk_pages where is_revisit is not true
    union all
    select * from revisit_pages
)

select
    whole.* replace (coalesce(status_known, false) as status_known),
    chunks.chunk_name,
    chunks.chunk_order,
    if(links_known, chunk_version, null) as links_version,
    if(links_known, position, null) as links_position
from whole
inner join chunks using (chunk_version)
