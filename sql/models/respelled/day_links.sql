-- One row per link, with both ends in today's spelling.
select
    as_stored.* replace (
        coalesce(source.canonical, src_canonical) as src_canonical,
        coalesce(source.normid, src_normid) as src_normid,
        coalesce(target.key, dst_key) as dst_key,
        coalesce(target.normid, dst_normid) as dst_normid
    )
from stored_day_links as as_stored
left join respellings as source on as_stored.src_canonical = source.url
left join respellings as target on as_stored.dst_canonical = target.url
