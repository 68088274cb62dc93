-- One raw row per link that a revisit borrows, as it was written, so that it resolves against the revisit's URL.
with lent as (
    select chunk, own.position as own_position, original.chunk_version, original.position from loans
)

select
    lent.chunk,
    lent.own_position as position,
    null as src,
    coalesce(if(contains(href, '#'), href, href || regexp_extract(dst, '#.*')), dst) as href,
    text,
    rel_nofollow as nofollow
from lender_links
inner join lent using (chunk_version, position)
