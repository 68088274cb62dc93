-- One row per link, with the least of its page's URL that its href depends on, so that pages share the parsing.
select
    raw_links.*,
    case
        when is_absolute(href) then ''
        when starts_with(href, '/') then root
        when (href >= 'A' or starts_with(href, '.')) and not contains(href, ':') then folder
        else link_sources.base
    end as base
from raw_links
inner join link_sources using (chunk, position, src)
