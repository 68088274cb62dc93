-- One row per URL that the day met, in the current spelling. If two spellings become one, the document wins.
select
    as_stored.* replace (
        coalesce(own.canonical, url_canonical) as url_canonical,
        coalesce(own.key, url_key) as url_key,
        coalesce(own.normid, url_normid) as url_normid,
        coalesce(target.normid, redirect_normid) as redirect_normid
    )
from stored_day_fetches as as_stored
left join respellings as own on as_stored.url_canonical = own.url
left join respellings as target on as_stored.redirect_to = target.url
qualify
    row_number() over (
        partition by coalesce(own.canonical, url_canonical) order by is_document desc, own.url asc nulls first
    ) = 1
