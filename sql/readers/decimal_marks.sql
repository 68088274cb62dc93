-- One row: which decimal marks the measurements prove, and an LCP that could be read in two ways.
with numbers as (
    select bare_number(lcp) as lcp, bare_number(score::varchar) as score
    from measurements
)

select
    count(*) filter (
        where regexp_matches(lcp, '\.(\d\d?|\d{4,})$|(^0|\d{4}|,\d{3})\.\d') or contains(score, '.')
    ) > 0 as decimal_point,
    count(*) filter (
        where regexp_matches(lcp, ',(\d\d?|\d{4,})$|(^0|\d{4}|\.\d{3}),\d') or contains(score, ',')
    ) > 0 as decimal_comma,
    -- With three digits in front it is a fraction: no page takes 100 seconds to paint.
    min(lcp) filter (where regexp_full_match(lcp, '[1-9]\d?\.\d{3}')) as doubtful_point,
    min(lcp) filter (where regexp_full_match(lcp, '[1-9]\d?,\d{3}')) as doubtful_comma
from numbers
