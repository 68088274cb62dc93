-- One raw fetch per redirect that led to a record, and one for the record itself.
-- `redirects_known` stays unset: advertools drops a redirect whose target it has already fetched.
with hops as (
    select
        fetched_at,
        unnest(range(position - len(hops), position)) as position,
        unnest(hops) as url,
        unnest(list_append(hops[2:], records.url)) as target,
        unnest(if(len(reasons) = len(hops), reasons, [])) as reason
    from records
    where len(hops) > 0
),

redirects as (
    select
        position,
        url,
        'answer' as outcome,
        fetched_at,
        if(reason = 'meta refresh', 200, as_status(try_cast(reason as double))) as status,
        status is not null as status_known,
        if(reason = 'meta refresh', null, target) as location,
        if(reason = 'meta refresh', target, null) as refresh
    from hops
),

answers as (
    select
        position,
        url,
        'answer' as outcome,
        fetched_at,
        status,
        status is not null as status_known,
        nullif(content_type, '') as content_type,
        if(status between 300 and 399, nullif(redirect_url, ''), null) as location,
        coalesce(links_url, lacking) is not null and not has_too_many_links as links_known,
        coalesce(header_robots, lacking) as header_robots,
        replace(meta_robots, '@@', chr(10)) as meta_robots,
        replace(coalesce(link_header, lacking), '@@', ',') as link_header,
        -- advertools joins the values of all such elements with @@, an SVG's title among them. The first one counts.
        split_part(coalesce(canonical_url, lacking), '@@', 1) as html_canonical,
        split_part(coalesce(${field}, if(${field_is_omitted_if_empty}, lacking, null)), '@@', 1) as ${field},
        problem
    from records
    where not is_error
),

failures as (
    select
        position,
        url,
        if(errors ilike '%forbidden by robots.txt%', 'blocked', 'failed') as outcome,
        fetched_at
    from records
    where is_error
)

select * from answers  -- noqa: AM07
union all by name
select * from redirects
union all by name
select * from failures
order by position
