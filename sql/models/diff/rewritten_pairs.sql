-- One row: how many URLs that appeared are ones that disappeared, once a parameter is taken out of both.
with rewritten as (
    select presence, regexp_replace(regexp_replace(url, $inner_pattern, '\1'), $last_pattern, '') as url
    from diff_rows
    where presence != 'both'
)

select count(*) as pairs
from rewritten
where presence = 'appeared' and url in (select url from rewritten where presence = 'disappeared')
