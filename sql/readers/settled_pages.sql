-- One row per working page on which two tables agree. It is only counted, so its cells are taken at their word.
select
    coalesce(final_url, url) as url,
    nullif(template, '') as template,
    coalesce(
        indexable,
        coalesce(status, 200) between 200 and 299 and (meta_noindex or header_noindex) is not true
        and (canonical_url in ('', coalesce(final_url, url))) is not false
    ) as is_indexable
from settled_cells
where coalesce(final_url, url) is not null and not is_error(status)
