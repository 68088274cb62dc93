-- One row per link whose ends are nodes, with its target after redirects. No URL text is read from the links.
with moves as (
    select url_key, url_normid, final_normid
    from day_redirects
    where not is_loop and regexp_matches(final_url, '^https?://')
),

-- A visitor never sees the body of a redirect.
redirect_bodies as (
    select links_version, links_position, url_normid
    from day_fetches
    where redirect_to is not null
)

select
    links.src_normid,
    coalesce(moves.final_normid, links.dst_normid) as dst_normid,
    links.nofollow is not true as is_followed,
    -- Where in the crawl the link was found, as one number.
    (hash(links.chunk_version) >> 33 << 32)::bigint + links.position as place
from day_links as links
anti join redirect_bodies
    on links.chunk_version = redirect_bodies.links_version
        and links.position = redirect_bodies.links_position
        and links.src_normid = redirect_bodies.url_normid
left join moves on links.dst_key = moves.url_key and links.dst_normid = moves.url_normid
where links.src_can_rank and links.dst_can_rank
