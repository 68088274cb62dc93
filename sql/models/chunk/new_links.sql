-- One row per link of a reader's batch. The fragment is split off, since it has no part in resolving the rest.
-- The '#' stays on the href, where it keeps the parser from trimming what comes before it.
with cut as (
    select *, instr(href, '#') as hash_at from batch
)

select
    chunk,
    coalesce(position::bigint, -1) as position,
    if(position is null, coalesce(src, ''), '') as src,
    if(hash_at > 0, left(href, hash_at), coalesce(href, '')) as href,
    if(hash_at > 0, rtrim(substr(href, hash_at + 1), e' \t\n\r'), '') as fragment,
    -- The least of its page's URL that the href depends on. Pages that share it share the parsing.
    case
        when is_absolute(href) then 'nothing'
        when starts_with(href, '/') then 'root'
        when (href >= 'A' or starts_with(href, '.')) and not contains(href, ':') then 'folder'
        else 'page'
    end as needs,
    tidy(if(strlen(text) > getvariable('max_text'), left(text, getvariable('max_text')), text)) as text,
    nofollow
from cut
