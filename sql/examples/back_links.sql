-- One row per link that leads to a URL, directly or through redirects.
with targets as (
    select url_key($url::varchar) as dst_key, $url::varchar as links_to
    union all
    select url_key, url from day_redirects
    where final_url = $url::varchar
)

-- Only the narrow key is searched. The text is read for the links that match.
select src_canonical as src, text, nofollow, links_to
from day_links
inner join targets using (dst_key)
order by src, links_to, text, nofollow
