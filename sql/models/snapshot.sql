-- One row per in-scope document, by its final URL. Measurements make rows only in a day with no crawl file,
-- or for a hash route, which no crawler can fetch.
select
    *,
    url_canonical as final_url,
    md5_number_lower(
        concat(
            url_canonical, chr(31), status, chr(31), indexable, chr(31), meta_noindex, chr(31), header_noindex, chr(31),
            canonical_url
            , chr(31), ${field}  -- noqa: LT04
        )
    ) as fingerprint
from day_fetches
where
    (is_document or $only_measured or (outcome = 'measurement' and url_can_rank and contains(url_canonical, '#')))
    and in_scope(url_canonical, $included::varchar, $excluded::varchar)
