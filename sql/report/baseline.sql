-- One row per page shown of a first crawl, which has nothing to be compared with: errors first, and then by rank.
select
    final_url as url,
    title,
    status,
    case
        when is_error(status) then 'error'
        when not indexable then coalesce(not_indexable_reason, 'not indexable')
        when indexable then 'indexable'
        else 'unknown'
    end as state,
    pagerank
from snapshot
left join ranks on snapshot.url_normid = ranks.normid
order by state = 'error' desc, pagerank desc nulls last, url asc
limit $most
