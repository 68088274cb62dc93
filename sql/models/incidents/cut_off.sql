-- One row per page that is no longer linked because a hub failed, with the finding of the nearest such hub as its leader.
-- The previous crawl's links are followed from the hubs, through pages that are lost too.
with recursive hubs as materialized (
    select coalesce(leader, damage.rowid) as leader, url_normid, url as hub_url, mute as hub_mute
    from damage
    left join echoes on damage.rowid = echoes.finding
    where leaves = 'nothing' and cause not in ('unlinked', 'broken_link', 'redirect_chain')
),

lost as materialized (
    select rowid as finding, url, url_normid from damage
    where cause = 'unlinked' and rowid not in (select finding from held) and exists (select 1 from hubs)
),

edges as materialized (
    select distinct src_normid, coalesce(final_normid, dst_normid) as url_normid
    from previous.day_links
    left join previous.day_redirects on day_links.dst_key = day_redirects.url_key
    where
        coalesce(final_normid, dst_normid) in (select url_normid from lost)
        and src_normid in (select url_normid from hubs union all select url_normid from lost)
),

reached (url_normid, hub) using key (url_normid) as (
    select url_normid, min({ 'url': hub_url, 'mute': hub_mute, 'leader': leader }) as hub from hubs group by url_normid
    union all
    select edges.url_normid, min(hub) as hub
    from edges
    inner join reached on edges.src_normid = reached.url_normid
    anti join recurring.reached as earlier on edges.url_normid = earlier.url_normid
    group by edges.url_normid
)

select finding, hub.leader
from lost
inner join reached using (url_normid)
where fits_mute(hub.mute, url)
