-- One row per deleted file of which more than half is told again, as fully, by files that came after it was missed.
-- Pages count against pages, measurements against measurements, and link tables against link tables.
with subjects as (
    select distinct
        chunk_version as version,
        hash(url_normid) as subject,
        if(outcome = 'measurement', outcome, 'page') as kind
    from file_pages
    where coalesce(content_type, 'html') ilike '%html%' and outcome in ('answer', 'measurement')
    union all
    select distinct chunk_version as version, hash(src_normid, dst_normid) as subject, 'links' as kind from file_links
),

contents as materialized (
    select * from subjects inner join day_files using (version)
),

told_again as (
    select
        old.name,
        count(distinct row(old.kind, old.subject)) as subjects,
        list_sort(list(distinct new.name))[:5] as successors
    from contents as old
    inner join contents as new using (kind, subject)
    where
        old.missed > 0 and new.came >= old.missed and list_has_all(new.fields::varchar[], old.fields::varchar[])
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
