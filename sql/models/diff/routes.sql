-- page_changes, corrected for hash routes such as /app/#/dash, which only a measurement can show.
-- A route that a crawl's day did not measure has not disappeared: it has lost its measurement.
with routed as (
    select split_part(url, '#', 1) as url from page_changes where presence != 'both' and contains(url, '#')
),

marked as (
    select
        *,
        presence != 'both' and if(
            $is_crawled,
            regexp_matches(url, '^https?://[^#]*#[/!]') and status_now is null and status_before is null,
            url in (select url from routed)  -- The document is still there while its routes are measured.
        ) as is_unmeasured
    from page_changes
)

select
    * exclude (is_unmeasured) replace (
        if(is_unmeasured, 'both', presence) as presence,
        page_changed and not is_unmeasured as page_changed,
        if(is_unmeasured, presence = 'disappeared', measurement_lost) as measurement_lost
    )
from marked
