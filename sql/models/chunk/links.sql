-- One row per hyperlink in one input file, with both ends in every form.
with sources as materialized (
    select
        link_sources.position,
        link_sources.src,
        link_sources.page_nofollow,
        as_found(link_sources.url, urls.resolved) as url,
        urls.* exclude (base, href, resolved)
    from link_sources
    inner join urls on urls.base = '' and link_sources.url = urls.href
    where link_sources.chunk = $chunk
)

select
    $version as chunk_version,
    -- A link table has no fetches, so its sources are told apart by their URL.
    if(link_targets.position = -1, -1 - sources.key, link_targets.position) as position,
    sources.url as src,
    sources.can_rank as src_can_rank,
    sources.origin as src_origin,
    sources.canonical as src_canonical,
    sources.normalized as src_normalized,
    sources.normid as src_normid,
    targets.resolved || link_targets.fragment as dst,
    targets.can_rank as dst_can_rank,
    targets.origin as dst_origin,
    -- Text that does not parse has no fragment to lose.
    if(targets.origin is null, targets.canonical || link_targets.fragment, targets.canonical) as dst_canonical,
    targets.normalized as dst_normalized,
    targets.normid as dst_normid,
    targets.key as dst_key,
    link_targets.text,
    link_targets.nofollow or sources.page_nofollow as nofollow,
    link_targets.nofollow as rel_nofollow
from link_targets
inner join sources using (position, src)
inner join urls as targets using (base, href)
where link_targets.chunk = $chunk
