-- One row per page that no longer leads anywhere, and that linked to a page which is now lost.
select coalesce(leader, damage.rowid) as leader, url_normid, url, mute
from damage
left join followers on damage.rowid = followers.finding
where
    leaves = 'nothing' and cause not in ('unlinked', 'broken_link', 'redirect_chain')
    and url_normid in (select src_normid from lost_links)
