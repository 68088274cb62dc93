-- One row per raw fetch, with its URLs in every form and its robots rules read.
-- Few fetches name a URL other than their own, so four of the joins need only those few.
with named as materialized (
    select base, href, resolved, canonical, normid from urls
    where
        href != ''
        and href in (select unnest([location, header_canonical, refresh, nullif(html_canonical, url)]) from raw_fetches)
)

select
    raw_fetches.* exclude (url, location, refresh, header_canonical, html_canonical) replace (
        nfc_normalize(tidy(title)) as title,
        nfc_normalize(tidy(description)) as description,
        nfc_normalize(tidy(h1)) as h1,
        lendable(base_href, raw_fetches.base, record_id) as base_href,
        if(isfinite(lcp_ms), lcp_ms, null) as lcp_ms,
        if(isfinite(composite), composite, null) as composite
    ),
    if(url = own.href, as_found(url, own.resolved), error('own_urls is out of step')) as url,
    own.can_rank as url_can_rank,
    own.origin as url_origin,
    own.canonical as url_canonical,
    own.normalized as url_normalized,
    own.normid as url_normid,
    own.key as url_key,
    to_location.canonical as location,
    to_refresh.canonical as refresh,
    to_location.normid as location_normid,
    to_refresh.normid as refresh_normid,
    if(header_canonical = '', '', to_header.canonical) as header_canonical,
    case html_canonical when '' then '' when raw_fetches.url then own.canonical else to_html.canonical end
        as html_canonical,
    lendable(raw_fetches.location, to_location.resolved, record_id) as location_href,
    lendable(raw_fetches.refresh, to_refresh.resolved, record_id) as refresh_href,
    lendable(raw_fetches.header_canonical, to_header.resolved, record_id) as header_canonical_href,
    lendable(raw_fetches.html_canonical, coalesce(to_html.resolved, own.resolved), record_id)
        as html_canonical_href,
    meta_rules.noindex as meta_noindex,
    meta_rules.nofollow as meta_nofollow,
    header_rules.noindex as header_noindex,
    header_rules.nofollow as header_nofollow
from raw_fetches
positional join own_urls as own
left join named as to_location on base_for(location, url) = to_location.base and location = to_location.href
left join named as to_header on base_for(header_canonical, url) = to_header.base and header_canonical = to_header.href
left join named as to_refresh
    on base_for(refresh, coalesce(raw_fetches.base, url)) = to_refresh.base and refresh = to_refresh.href
left join named as to_html
    on base_for(html_canonical, coalesce(raw_fetches.base, url)) = to_html.base and html_canonical = to_html.href
left join robots_rules as meta_rules on meta_robots = meta_rules.rules
left join robots_rules as header_rules on header_robots = header_rules.rules
