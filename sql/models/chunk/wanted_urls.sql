-- One row per distinct piece of URL text and the base that it resolves against.
with of_fetches as (
    select '' as base, url as href from raw_fetches
    union all
    select base_for(location, url) as base, location as href from raw_fetches where location != ''
    union all
    select base_for(header_canonical, url) as base, header_canonical as href
    from raw_fetches
    where header_canonical != ''
    union all
    select base_for(refresh, coalesce(base, url)) as base, refresh as href from raw_fetches where refresh != ''
    union all
    select base_for(html_canonical, coalesce(base, url)) as base, html_canonical as href
    from raw_fetches
    where html_canonical not in ('', url)
),

of_links as (
    select '' as base, url as href from link_sources where position = -1
    union all
    select '' as base, href from raw_links where needs = 'nothing'
    union all
    select link_base(needs, url, base, folder, root) as base, href
    from raw_links
    inner join link_sources using (chunk, position, src)
    where needs != 'nothing'
)

select base, href from of_fetches
union
select base, href from of_links
