-- One row per page shown of the diff, by rank, with each field that changed.
with ranked as (
    select diff_rows.*, greatest(ranks.pagerank, previous_ranks.pagerank) as pagerank
    from diff_rows
    left join ranks on diff_rows.url_normid = ranks.normid
    left join previous_ranks on diff_rows.url_normid = previous_ranks.normid
    order by pagerank desc nulls last, url asc
    limit $most
)

select url, reason, moved_url, pagerank, field_changes(ranked) as changes
from ranked
order by pagerank desc nulls last, url asc
