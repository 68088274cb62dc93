-- One row per incident of `tallies`, with how many pages came today to make up for those that it lost.
-- Pages that arrive make up for pages that leave, and faster pages for slower ones: that is churn, or noise.
with offsets (cause, kind) as (
    values
        ('unlinked', 'new_page'), ('unlinked', 'page_returned'), ('not_crawled', 'new_page'),
        ('not_crawled', 'page_returned'), ('gone', 'new_page'), ('moved_to_one_page', 'new_page'),
        ('broken_link', 'error_gone'), ('slower', 'faster'), ('slower', 'score_rose')
),

-- Folders that differ only in a number count as one, as /2026/12/ and /2027/01/ do.
gains as materialized (
    select id, url, reach, numberless(finding_rows.segment) as segment
    from finding_rows
    inner join offsets using (kind)
    inner join tallies on offsets.cause = tallies.cause
    where not arrives_hidden
),

segments_cut_off as (
    select distinct id, numberless(segment) as segment from ill_pages where not is_root
)

select id, count(distinct url) as arrived
from gains
left join segments_cut_off using (id, segment)
where
    segments_cut_off.id is not null or reach.type = 'template' or is_in(reach, url, null)
    or (
        reach.type in ('path', 'folder')
        and is_in(place_of(reach.type, numberless(reach.value)), numberless(url), null)
    )
group by id
