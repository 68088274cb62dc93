-- One row per row of the snapshot, paired with itself as models/diff/pairs.sql would pair it.
with pages as (
    select * exclude (fingerprint) from snapshot
)

select page.final_url as url, 'both' as presence, page as new, page as old, false as is_twin
from pages as page
