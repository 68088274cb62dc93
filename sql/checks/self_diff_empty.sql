-- One row per URL that differs from itself in `compared`, or is in the snapshot twice.
-- Identical copies of a row agree with each other, and yet would multiply every later change.
with repeated as (
    select url_key from snapshot group by url_key having count(*) > 1
)

select url from compared
union all
select final_url as url from snapshot semi join repeated using (url_key)
