-- One row per link of a reader's batch. The fragment is split off, since it has no part in resolving the rest.
-- The '#' stays on the href, where it keeps the parser from trimming what comes before it.
with cut as (
    select *, instr(href, '#') as hash_at from batch
)

select
    chunk,
    coalesce(position::bigint, -1) as position,
    if(position is null, coalesce(src, ''), '') as src,
    if(hash_at = 0, coalesce(href, ''), left(href, hash_at)) as href,
    if(hash_at = 0, '', rtrim(substr(href, hash_at + 1), e' \t\n\r')) as fragment,
    tidy(text) as text,
    nofollow
from cut
