-- One raw link per hyperlink. The export also lists images, scripts, canonicals and redirects.
select
    src,
    dst as href,
    text,
    greatest(nofollow, not follow) as nofollow,
    rel
from cells
where
    src is not null
    and dst is not null
    and (link_type is null or regexp_matches(link_type, '(?i)^\s*a?href( link)?\s*$|h[yi]per|ipertest'))
