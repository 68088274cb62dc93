-- One row per pair of snapshot rows to compare: a suspect URL's two rows, or a respelled page and its old spelling.
-- Text is read for the suspects alone. A page that appeared or disappeared is paired with NULL.
with new as (
    select * exclude (fingerprint) from snapshot semi join suspects using (url_key)
),

old as (
    select * exclude (fingerprint) from snapshot_before semi join suspects using (url_key)
),

namesakes as (
    select
        coalesce(new.final_url, old.final_url) as url,
        case when old.final_url is null then 'appeared' when new.final_url is null then 'disappeared' else 'both' end
            as presence,
        new,
        old
    from new
    full outer join old on new.final_url = old.final_url
    where
        (presence = 'both' or $presence_known)
        and in_scope(url, $included_now::varchar, $excluded_now::varchar)
        and in_scope(url, $included_before::varchar, $excluded_before::varchar)
),

one_sided as materialized (
    select * from namesakes where presence != 'both'
),

routed as (
    select split_part(url, '#', 1) as url from one_sided where contains(url, '#')
),

-- Only a measurement can show a hash route such as /app/#/dash. One that a crawl's day did not measure is still there,
-- and so is a document while its routes are measured.
routes_kept as not materialized (
    select
        * replace (
            case
                when not $is_crawled then if(url in (select url from routed), 'both', presence)
                when coalesce(new.status, old.status) is null and regexp_matches(url, '^https?://[^#]*#[/!]')
                    then 'both'
                else presence
            end as presence
        )
    from one_sided
),

arrivals as (
    select url, new from routes_kept where presence = 'appeared'
),

-- A respelled page is compared with its twin, so that a move to https hides no page that broke on the way.
departures as (
    select old from routes_kept
    where presence = 'disappeared' and old.url_normid in (select new.url_normid from arrivals)
    qualify row_number() over (partition by old.url_normid order by url) = 1
)

select url, presence, new, old, false as is_twin from namesakes where presence = 'both'
union all
select url, presence, new, old, false as is_twin from routes_kept
union all
select url, 'both' as presence, new, old, true as is_twin
from arrivals
inner join departures on new.url_normid = old.url_normid
