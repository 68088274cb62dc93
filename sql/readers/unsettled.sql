-- One row per row of a snapshot table that the other table does not simply repeat.
select * from cells
where coalesce(final_url, url) is not null and hash(coalesce(final_url, url)) >> $shift in (select key from unsettled)
