-- One row per thing that happened between two crawls, before it is ranked and judged.
select * from page_events
union all by name
select * from redirect_events
union all by name
select url, url_normid, 'respelled' as kind, url as value_before, moved_url as value_now
from diff_rows
where reason = 'respelled' and presence = 'disappeared'
