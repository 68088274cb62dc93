-- One row per page, in the current spelling. If two spellings become one, the row that had it already wins.
select
    as_stored.* replace (
        coalesce(own.canonical, final_url) as final_url,
        coalesce(own.key, url_key) as url_key,
        coalesce(own.normid, url_normid) as url_normid,
        coalesce(target.canonical, canonical_url) as canonical_url
    )
from stored_snapshot as as_stored
left join respellings as own on as_stored.final_url = own.url
left join respellings as target on as_stored.canonical_url = target.url
qualify row_number() over (partition by coalesce(own.canonical, final_url) order by own.url nulls first) = 1
