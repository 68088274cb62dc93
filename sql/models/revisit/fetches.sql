-- One raw row per revisit, as if its body had come again: the body's fields are borrowed, and its own headers win.
with refreshed as (
    select
        *,
        -- Picks the fetch whose refresh counts. The original's Refresh header is dropped if a later full answer lacks
        -- it.
        case
            when own.refresh_in_header then own
            when confirmed.refresh_in_header then confirmed
            when original.refresh_in_header is not true or coalesce(own.status, confirmed.status) is null then original
        end as refresher
    from loans
)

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
    refresher.refresh_href as refresh,
    refresher.refresh_delay,
    refresher.refresh_in_header,
    original.meta_robots,
    coalesce(own.${field}, confirmed.${field}, original.${field}) as ${field},
    original.robots_txt,
    original.links_known,
    if(original is null, 'the original of this revisit is missing', original.problem) as problem
from refreshed
order by batch
