-- One raw link per entry of `links_url`. Texts and flags count only where they line up with it.
with lists as (
    select
        position,
        split_urls(links_url, link_count) as hrefs,
        string_split(links_text, '@@') as texts,
        string_split(links_nofollow, '@@') as flags
    from records
    where not is_error and links_url != ''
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
