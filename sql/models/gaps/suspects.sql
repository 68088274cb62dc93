-- One row per remembered page that may have something new to tell, and per twin that has appeared.
-- A page that is blocked or unlinked is looked into again only once a crawl meets it.
select url_key from last_known_before
where
    coalesce(gap, '') not in ('blocked', 'unlinked', 'disappeared')
    or url_normid in (select url_normid from day_fetches)
union all
select url_key from snapshot
where
    url_normid in (
        select url_normid from main.diff_rows
        where presence = 'appeared' and url_normid in (select url_normid from last_known_before)
    )
