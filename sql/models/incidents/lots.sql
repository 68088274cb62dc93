-- One row per lot: the root findings that could share an incident.
select
    lot_of(cause, why, mute) as lot,
    cause,
    why,
    mute,
    -- Pages with one known cause stay together, wherever they are.
    why is not null or cause in ('refused', 'not_crawled') as is_explained
from roots
group by cause, why, mute
