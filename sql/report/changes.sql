-- One row per page shown of those that changed, by rank, with each field that changed.
with unlisted as (
    select url, url_normid, list(field_change(field, value_before, value_now) order by field) as unlisted_changes
    from change_rows
    where is_unlisted(field)
    group by url, url_normid
),

changed as not materialized (
    select * from diff_rows full outer join unlisted using (url, url_normid)
),

ranked as (
    select changed.*, greatest(ranks.pagerank, previous_ranks.pagerank) as pagerank
    from changed
    left join ranks on changed.url_normid = ranks.normid
    left join previous_ranks on changed.url_normid = previous_ranks.normid
    order by pagerank desc nulls last, url asc
    limit $most
)

select
    url,
    reason,
    moved_url,
    pagerank,
    list_concat(field_changes(ranked), unlisted_changes) as changes,
    (select count(*) from changed) as pages
from ranked
order by pagerank desc nulls last, url asc
