-- One row per finding whose page is in an incident already: for the same fault, or for one that it follows from.
select
    damage.rowid as finding,
    arg_min(id, (healed.cause != damage.cause, id)) as id,
    bool_or(healed.cause = damage.cause and healed.is_root) as is_root
from damage
inner join healed using (url)
inner join incidents_before as incident using (id)
where
    healed.healed is null
    and (
        (healed.cause = damage.cause and (damage.why is null or damage.why = incident.why))
        or (
            damage.cause in ('broken_link', 'unlinked', 'not_crawled')
            and healed.cause in ('refused', 'gone', 'failing', 'blocked', 'unlinked', 'not_crawled')
        )
    )
    and (incident.mute is null or fits_mute(incident.mute, url))
group by finding
