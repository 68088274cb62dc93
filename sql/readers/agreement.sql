-- One narrow row per row of a snapshot table, from which a diff tells whether the other table has the same row.
-- Only a page with a URL in canonical form, and no unreadable cell, can agree. The others get an endless LCP.
with addressed as (
    select
        *,
        coalesce(final_url, url) as address,
        strlen(address) <= $longest_plain and regexp_full_match(address, $plain_url) as is_plain,
        (url != final_url) is true as is_redirected
    from cells
    where address is not null
)

select
    hash(address) as url_hash,
    hash(
        url_hash, status, indexable, canonical_url, not_indexable_reason, meta_noindex, header_noindex,
        ${field}, ${field}_known,
        canonical_in_header, status_known, canonical_known, indexable_known, device
    ) as fingerprint,
    case
        when not is_plain or is_redirected or problem is not null then 'inf'
        -- These URLs are no pages.
        when ends_with(address, '/robots.txt') or ends_with(address, $disguised_mail) then 'inf'
        else coalesce(lcp_ms, -1e300)
    end as lcp_ms,
    coalesce(composite, -1e300) as composite,
    -- Once parsed, these may turn out to be the URL of another row.
    if(is_plain, null, address) as odd_url,
    if(is_redirected, url, null) as redirected_url
from addressed
