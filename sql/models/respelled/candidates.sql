-- One row per stored URL that holds an escape, or a character that may be escaped.
select distinct url from stored_urls where regexp_matches(url, '^https?://[^#]*[%|^`{}\\][^#]*$')
