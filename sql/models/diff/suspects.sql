-- One row per page that may have changed, of those whose key lies in a range. Only narrow columns are read.
with new as (
    select url_key, fingerprint, lcp_ms, composite from snapshot where url_key between $lowest and $highest
),

old as (
    select url_key, fingerprint, lcp_ms, composite from previous.snapshot where url_key between $lowest and $highest
)

select coalesce(new.url_key, old.url_key) as url_key
from new
full outer join old on new.url_key = old.url_key
where
    new.fingerprint is distinct from old.fingerprint
    or coalesce(abs(new.lcp_ms - old.lcp_ms) > $lcp_tolerance, old.lcp_ms is not null)
    or coalesce(abs(new.composite - old.composite) > $score_tolerance, old.composite is not null)
