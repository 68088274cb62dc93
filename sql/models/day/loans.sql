-- One row per revisit (or 304) whose original can be found, with that original.
with revisits as (
    select chunk_version, position, url_canonical, payload_digest, refers_to from borrower_pages where is_revisit
),

originals as materialized (
    select lender_pages.*, chunks.chunk_order
    from lender_pages
    inner join chunks using (chunk_version)
    where
        not is_revisit and links_known and record_id is not null
        and (
            record_id in (select refers_to from revisits)
            or payload_digest in (select payload_digest from revisits)
            or url_canonical in (select url_canonical from revisits where payload_digest is null)
        )
),

-- Thousands of URLs can share one body, and any of them will do.
one_per_digest as (
    select * from originals
    qualify row_number() over (partition by payload_digest order by chunk_order desc, position desc) = 1
),

matches as (
    select revisits.chunk_version, revisits.position, 1 as preference, originals as original
    from revisits
    inner join originals using (payload_digest, url_canonical)
    union all
    select revisits.chunk_version, revisits.position, 2 as preference, originals as original
    from revisits
    inner join originals on revisits.refers_to = originals.record_id
    union all
    select revisits.chunk_version, revisits.position, 3 as preference, one_per_digest as original
    from revisits
    inner join one_per_digest using (payload_digest)
    union all
    select revisits.chunk_version, revisits.position, 4 as preference, originals as original
    from revisits
    inner join originals using (url_canonical)
    where revisits.payload_digest is null and originals.status between 200 and 299
)

select chunk_version, position, original.chunk_version as lender_version, original
from matches
qualify
    row_number() over (
        partition by chunk_version, position order by preference asc, original.chunk_order desc, original.position desc
    ) = 1
