-- One row per link of a reader's batch. The fragment is split off, since it has no part in resolving the rest,
-- unless white space stands before it or at its end, which the parser treats by where the whole text ends.
with cut as (
    select
        *,
        instr(href, '#') as hash_at,
        hash_at > 0 and not contains(href, ' #') and right(href, 1) > ' ' as has_fragment
    from batch
),

split as (
    select
        * replace (if(has_fragment, left(href, hash_at - 1), coalesce(href, '')) as href),
        if(has_fragment, substr(cut.href, hash_at), '') as fragment
    from cut
)

select
    chunk,
    coalesce(position::bigint, -1) as position,
    if(position is null, coalesce(src, ''), '') as src,
    href,
    fragment,
    -- The least of its page's URL that the href depends on. Pages that share it share the parsing.
    case
        when is_absolute(href) then 'nothing'::base_part
        when starts_with(href, '/') then 'root'::base_part
        when (href >= 'A' or starts_with(href, '.')) and not contains(href, ':') then 'folder'::base_part
        else 'page'::base_part
    end as needs,
    tidy(if(strlen(text) > getvariable('max_text'), left(text, getvariable('max_text')), text)) as text,
    nofollow
from split
