-- One row per hyperlink, with both ends in every form.
with sources as (
    select
        link_sources.* exclude (url),
        link_sources.url as found_url,
        as_found(link_sources.url, urls.resolved) as url,
        urls.* exclude (base, href, resolved)
    from link_sources
    inner join urls on urls.base = '' and link_sources.url = urls.href
)

select
    raw_links.chunk,
    -- A link table has no fetches, so its sources are told apart by their URL.
    if(raw_links.position = -1, -1 - sources.key, raw_links.position) as position,
    sources.url as src,
    sources.can_rank as src_can_rank,
    sources.origin as src_origin,
    sources.canonical as src_canonical,
    sources.normalized as src_normalized,
    sources.normid as src_normid,
    if(fragment = '', targets.resolved, targets.resolved || fragment) as dst,
    targets.can_rank as dst_can_rank,
    targets.origin as dst_origin,
    -- Text that does not parse has no fragment to lose.
    if(targets.origin is null, targets.canonical || raw_links.fragment, targets.canonical) as dst_canonical,
    targets.normalized as dst_normalized,
    targets.normid as dst_normid,
    targets.key as dst_key,
    raw_links.text,
    raw_links.nofollow or sources.page_nofollow as nofollow,
    raw_links.nofollow as rel_nofollow,
    if(needs = 'nothing' or may_hold_password(raw_links.href), null, raw_links.href) as href
from raw_links
inner join sources using (chunk, position, src)
inner join urls as targets
    on link_base(needs, found_url, sources.base, folder, root) = targets.base and raw_links.href = targets.href
