-- One row per fetch, or link table's source, whose links do not count, since that page has a better source.
with chosen as (
    select links_version as chunk_version, links_position as position from day_fetches where links_version is not null
),

superseded_fetches as (
    select chunk_version, position from seen
    anti join chosen using (chunk_version, position)
    where links_known
),

table_sources as (
    select chunk_version, position, count(*) as links from table_links group by chunk_version, position
),

-- A fetch's own links come before any link table's. Of several tables, the latest day's fullest counts.
superseded_tables as (
    select chunk_version, position
    from table_sources
    inner join chunks using (chunk_version)
    qualify
        row_number() over (partition by position order by day_order desc, links desc, chunk_order desc) > 1
        or -1 - position in (select url_key from day_fetches where links_version is not null)
)

select * from superseded_fetches
union all
select * from superseded_tables
