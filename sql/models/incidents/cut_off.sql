-- One row per lost page that could be reached from one of `hubs`, with the finding of the nearest as its leader.
-- The previous crawl's links are followed from the hubs, through pages that are lost too.
with recursive reached (url_normid, hub) using key (url_normid) as (  -- noqa: LT08
    select url_normid, min({ 'url': url, 'mute': mute, 'leader': leader }) as hub from hubs group by url_normid
    union all
    select lost_links.url_normid, min(hub) as hub
    from lost_links
    inner join reached on lost_links.src_normid = reached.url_normid
    anti join recurring.reached as earlier on lost_links.url_normid = earlier.url_normid
    group by lost_links.url_normid
)

select damage.rowid as finding, hub.leader
from damage
inner join reached using (url_normid)
where
    cause = 'unlinked' and fits_mute(hub.mute, url) and url_normid not in (select url_normid from hubs)
    and damage.rowid not in (select finding from followers) and damage.rowid not in (select finding from held)
