-- One raw row per revisit, as if its body had come again: the body's fields are borrowed, and its own headers win.
select
    batch,
    own.position,
    own.member,
    own.file_offset,
    own.url,
    own.outcome,
    own.fetched_at,
    own.fetch_dest,
    own.redirects_known,
    own.user_agent,
    coalesce(own.status, confirmed.status, original.status) as status,
    coalesce(own.status, confirmed.status, original.status) is not null as status_known,
    coalesce(own.content_type, confirmed.content_type, original.content_type) as content_type,
    if(own.status is null, original.location_href, own.location_href) as location,
    coalesce(own.header_robots, confirmed.header_robots, original.header_robots) as header_robots,
    coalesce(own.header_canonical_href, confirmed.header_canonical_href, original.header_canonical_href)
        as header_canonical,
    base_url(own.url, coalesce(original.base_href, '')) as base,
    original.html_canonical_href as html_canonical,
    original.refresh_href as refresh,
    original.meta_robots,
    original.title,
    original.description,
    original.h1,
    original.robots_txt,
    original.links_known,
    if(original is null, 'the original of this revisit is missing', original.problem) as problem
from loans
order by batch
