-- One raw row per link that a revisit borrows, as it was written, so that it resolves against the revisit's URL.
with lent as (
    select batch, own.position as own_position, original.chunk_version, original.position from loans
)

select
    lent.batch,
    lent.own_position as position,
    coalesce(if(contains(href, '#'), href, href || regexp_extract(dst, '#.*')), dst) as href,
    text,
    rel_nofollow as nofollow
from lender_links
inner join lent using (chunk_version, position)
order by batch, own_position
