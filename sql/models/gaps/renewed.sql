-- One row per URL that is judged against what was last known of it, and not against the previous crawl.
-- While a page stays out of sight in the same way, there is nothing new. Nor is it a loss when a 404 goes away.
select final_url as url
from last_known_before
semi join gap.suspects using (url_key)
left join gap.lapses on last_known_before.final_url = lapses.url
where
    lapses.gap is null
    or last_known_before.gap is null
    or (
        lapses.gap != last_known_before.gap
        and not (last_known_before.gap in ('404', '410') and is_absent and lapses.gap != 'redirects')
    )
union
select url from gap.diff_rows where reason = 'respelled'
