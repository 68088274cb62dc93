-- One row per exception to "the day's links are all the links in its chunks", so that a page's links count once.
with own_links as (
    select links_version as chunk_version, links_position as position from day_fetches where not links_borrowed
),

superseded_fetches as (
    select chunk_version, position from chunk_pages
    anti join own_links using (chunk_version, position)
    where links_known
),

table_sources as (
    select chunk_version, position, count(*) as links from table_links group by chunk_version, position
),

-- A fetch's own links come before any link table's. Of several tables, the one that lists the most counts.
superseded_tables as (
    select chunk_version, position
    from table_sources
    inner join chunks using (chunk_version)
    qualify
        row_number() over (partition by position order by links desc, chunk_order desc) > 1
        or -1 - position in (select url_key from day_fetches where links_version is not null)
)

select *, 'drop' as action from superseded_fetches
union all by name
select *, 'drop' as action from superseded_tables
union all by name
select
    links_version as chunk_version,
    links_position as position,
    'lend' as action,
    url as src,
    url_can_rank as src_can_rank,
    url_origin as src_origin,
    url_canonical as src_canonical,
    url_normalized as src_normalized,
    url_normid as src_normid,
    coalesce(nofollow, false) as nofollow
from day_fetches
where links_borrowed
