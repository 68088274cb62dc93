-- One row per raw fetch, in the same order: the forms of its own URL.
-- Joining the whole fetches instead is several times slower once they no longer fit in memory.
select urls.* exclude (base)
from raw_fetches
left join urls on urls.base = '' and raw_fetches.url = urls.href
order by raw_fetches.rowid
