-- One row per distinct piece of URL text and the base that it resolves against.
with of_fetches as (
    select
        unnest(['', url, url, coalesce(base, url), coalesce(base, url)]) as base,
        unnest([url, location, header_canonical, refresh, html_canonical]) as href
    from raw_fetches
)

select base_for(href, base) as base, href from of_fetches where href is not null
union
select '' as base, url as href from link_sources
union
select base, href from link_targets
