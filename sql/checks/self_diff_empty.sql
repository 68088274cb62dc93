-- The first offending rows, where page_changes was made from a snapshot and itself.
select distinct url from page_changes order by url limit 3
