-- One row per offending URL, where page_changes was made from a snapshot and itself.
-- Identical copies of a row agree with each other, and yet would multiply every later change.
with repeated as (
    select url_key from snapshot group by url_key having count(*) > 1
)

select url from page_changes
union all
select final_url as url from snapshot semi join repeated using (url_key)
