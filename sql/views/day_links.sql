-- One row per link that counts for the day: those of each URL's chosen source, and those that revisits borrow.
with dropped as (
    select chunk_version, position from link_overrides where action = 'drop'
)

select * from chunk_links anti join dropped using (chunk_version, position)

union all

select
    lender_links.* replace (
        lent.src as src,
        lent.src_can_rank as src_can_rank,
        lent.src_origin as src_origin,
        lent.src_canonical as src_canonical,
        lent.src_normalized as src_normalized,
        lent.src_normid as src_normid,
        lender_links.rel_nofollow or lent.nofollow as nofollow
    )
from lender_links
inner join link_overrides as lent using (chunk_version, position)
where lent.action = 'lend'
