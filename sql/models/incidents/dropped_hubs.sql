-- One row per lost page that has no other cause, and that a page which is not lost has stopped linking to.
select rowid as leader, url_normid, url, mute
from damage
where
    cause = 'unlinked' and rowid not in (select finding from followers)
    and url_normid in (
        select url_normid from lost_links where src_normid not in (select url_normid from lost_links)
    )
