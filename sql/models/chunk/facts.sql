-- One row per input file that gave any fetch: what it holds.
select
    chunk,
    count(*) as fetches,
    count(*) filter (outcome in ('answer', 'measurement')) as answers,
    count(*) filter (is_revisit) as revisits,
    count(problem) as bad_pages
from raw_fetches
group by chunk
