-- One row per link of the view $stored, with both ends in the current spelling.
select
    as_stored.* replace (
        -- A link table numbers each source by its key.
        if(position < 0, coalesce(-1 - source.key, position), position) as position,
        coalesce(source.canonical, src_canonical) as src_canonical,
        coalesce(source.normalized, src_normalized) as src_normalized,
        coalesce(source.normid, src_normid) as src_normid,
        coalesce(target.canonical, dst_canonical) as dst_canonical,
        coalesce(target.normalized, dst_normalized) as dst_normalized,
        coalesce(target.normid, dst_normid) as dst_normid,
        coalesce(target.key, dst_key) as dst_key
    )
from query_table($stored) as as_stored
left join respellings as source on as_stored.src_canonical = source.url
left join respellings as target on as_stored.dst_canonical = target.url
