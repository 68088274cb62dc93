-- One raw link per entry of `links_url`. Texts and flags count only where they line up with it.
with lists as (
    select position, hrefs, flags, string_split(links_text, '@@') as texts
    from records
    where not is_error and not has_too_many_links
),

links as (
    select
        position,
        unnest(hrefs) as href,
        unnest(if(len(texts) = len(hrefs), texts, [])) as text,
        unnest(if(len(flags) = len(hrefs), flags, [])) as flag
    from lists
)

select position, href, text, try_cast(flag as boolean) as nofollow
from links
