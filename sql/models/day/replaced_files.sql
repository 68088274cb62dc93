-- One row per deleted file of whose URLs more than half are also in files that came after it was deleted.
-- Pages count against pages, measurements against measurements, and link tables against link tables.
with subjects as (
    select distinct chunk_version as version, url_normid as normid, if(outcome = 'measurement', outcome, 'page') as kind
    from file_pages
    where coalesce(content_type, 'html') ilike '%html%'
    union all
    select distinct chunk_version as version, src_normid as normid, 'links' as kind from file_links
),

contents as materialized (
    select * from subjects inner join day_files using (version)
),

told_again as (
    select
        old.name,
        count(distinct row(old.kind, old.normid)) as subjects,
        list_sort(list(distinct new.name))[:5] as successors
    from contents as old
    inner join contents as new using (kind, normid)
    where
        old.missed > 0 and new.came >= old.missed
        -- A plain table may list every URL only to add a column to the crawl.
        and (kind != 'page' or new.datasource != 'snapshot_table' or old.datasource = 'snapshot_table')
    group by old.name
),

sizes as (
    select name, count(*) as subjects from contents group by name
)

select name, successors
from told_again
inner join sizes using (name)
where told_again.subjects > sizes.subjects / 2
