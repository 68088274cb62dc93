-- One raw link per hyperlink. The export also lists images, scripts, canonicals and redirects.
select
    src,
    dst as href,
    coalesce(nullif(text, ''), alt_text, text) as text,
    if(regexp_matches(rel, '(?i)\b(nofollow|ugc|sponsored)\b'), true, coalesce(not follow, rel != rel)) as nofollow
from cells
where
    src is not null
    and dst is not null
    and (link_type is null or regexp_matches(link_type, '(?i)^\s*a?href\s*$|h[yi]per|ipertest'))
