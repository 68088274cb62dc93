-- One row per page that holds links, with the bases that its links can share with those of other pages.
-- Only a serialised base can be cut down to its folder or its root.
select
    chunk,
    position,
    '' as src,
    url,
    base,
    nullif(regexp_extract(base, '^https?://[^?#]*/'), '') as folder,
    nullif(regexp_extract(base, '^https?://[^/]*/'), '') as root,
    coalesce(meta_rules.nofollow or header_rules.nofollow, false) as page_nofollow
from raw_fetches
left join robots_rules as meta_rules on raw_fetches.meta_robots = meta_rules.rules
left join robots_rules as header_rules on raw_fetches.header_robots = header_rules.rules
where links_known

union all by name

select chunk, -1 as position, src, src as url, false as page_nofollow
from raw_links
where position = -1
group by chunk, src
