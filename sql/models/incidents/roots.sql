-- One row per finding that is a cause in itself, and needs an incident.
select rowid as finding, url, template, segment, is_critical, cause, why, mute, lot_of(cause, why, mute) as lot
from damage
where rowid not in (select finding from held) and rowid not in (select finding from followers)
