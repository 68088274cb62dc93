-- One row per working page of the site, beside which damage is counted.
select final_url as url, template, indexable is not false as is_indexable from snapshot where not is_error(status)
union all
select url, template, is_indexable from settled_pages
