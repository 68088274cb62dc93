-- One row per change of a sample, from the text field that changed on the most pages.
with edits as not materialized (
    select url, field, value_before, value_now from change_rows
    where kind = field || '_changed' and field != 'status' and value_before is not null and value_now is not null
)

select field, value_before, value_now
from edits
where field = (select field from edits group by field order by count(*) desc, field asc limit 1)
order by hash(url)
limit $most
