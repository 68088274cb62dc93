-- One row per working page of which this crawl cannot tell a field that was known.
with known as not materialized (
    select * from previous.snapshot where not is_error(status)
    union all by name
    select * from last_known_before where not is_error(status)
),

-- A field that no page had cannot be lost, which spares most sites the join below.
knowable as (
    select
        bool_or(status_known) as had_status,
        bool_or(tells_indexable(indexable_known, meta_noindex)) as had_indexable,
        bool_or(canonical_known) as had_canonical,
        bool_or(canonical_in_header) as had_header_canonical,
        bool_or(${field}_known) as ${field}_was_known,
        bool_or(coalesce(lcp_ms, composite) is not null) as had_measurements
    from known
),

lacking as materialized (
    select
        url_key,
        had_status and not status_known as lacks_status,
        had_indexable and not tells_indexable(indexable_known, meta_noindex) as lacks_indexable,
        had_canonical and not canonical_known as lacks_canonical,
        had_header_canonical and canonical_in_header is null as lacks_header_canonical,
        ${field}_was_known and not ${field}_known as ${field}_is_lacking,
        had_measurements and coalesce(lcp_ms, composite) is null as lacks_measurements
    from snapshot
    cross join knowable
    where
        not is_error(status) and (
            lacks_status or lacks_indexable or lacks_canonical or lacks_header_canonical or lacks_measurements
            or ${field}_is_lacking
        )
)

select url_key
from known
inner join lacking using (url_key)
where
    (lacks_status and status_known)
    or (lacks_indexable and tells_indexable(indexable_known, meta_noindex))
    or (lacks_canonical and canonical_known) or (lacks_header_canonical and canonical_in_header)
    or (${field}_is_lacking and ${field}_known)
    or (lacks_measurements and coalesce(lcp_ms, composite) is not null)
