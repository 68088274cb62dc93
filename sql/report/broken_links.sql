-- One row per newly broken target shown, with the best-ranked pages that link to it.
select
    url,
    status,
    count(*) as links,
    count(*) over () as targets,
    min_by({ 'url': src, 'text': text }, (-coalesce(pagerank, 0), src), $sources::integer) as sources
from broken_links
left join ranks on broken_links.src_normid = ranks.normid
group by url, status
order by links desc, url asc
limit $most
