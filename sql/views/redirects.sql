-- One row per URL that redirects.
select url, final_url, hops, status, is_loop from day_redirects
