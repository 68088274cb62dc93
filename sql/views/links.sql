-- One row per hyperlink, with the rank of both ends. The target's rank is that of where its redirects end.
select
    day_links.* exclude (chunk_version, position, rel_nofollow, href),
    source.prid as src_prid,
    target.prid as dst_prid,
    source.pagerank as src_pagerank,
    target.pagerank as dst_pagerank,
    coalesce(day_redirects.final_url, day_links.dst_canonical) as dst_final,
    coalesce(target.indexed, false) as dst_indexed
from day_links
left join day_redirects on day_links.dst_key = day_redirects.url_key and day_links.dst_normid = day_redirects.url_normid
left join ranks as source on day_links.src_normid = source.normid
left join ranks as target on coalesce(day_redirects.final_normid, day_links.dst_normid) = target.normid
