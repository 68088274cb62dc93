-- One row per parameter that is among the commonest in the URLs that appeared, with the sign that leads it in.
with mentions as (
    select unnest(regexp_extract_all(replace(url, '&', '?'), '[?;][\w.-]+=')) as parameter
    from diff_rows
    where presence = 'appeared'
)

select parameter[1] as lead, parameter[2:-2] as name from mentions
group by parameter
order by count(*) desc, parameter asc
limit $most
