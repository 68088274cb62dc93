-- One row per canonical URL that the day met, with what follows from its fetch: redirect, document, indexability.
with signals as (
    select
        *,
        coalesce(status between 200 and 299, true) as loaded,
        coalesce(location, if(loaded, nullif(refresh, url_canonical), null)) as redirect_to,
        if(redirect_to is null, null, if(location is null, refresh_normid, location_normid)) as redirect_normid,
        coalesce(nullif(header_canonical, ''), nullif(html_canonical, '')) as canonical_url,
        header_canonical != '' as canonical_in_header,
        canonical_url is not null or html_canonical is not null as canonical_known,
        case
            when redirect_to is not null then 'redirect'
            when not loaded then 'status'
            when meta_noindex or header_noindex then 'noindex'
            when canonical_url != url_canonical then 'canonicalised'
        end as obstacle,
        status is not null and canonical_known and meta_noindex is not null and header_noindex is not null
            as all_signals_known,
        -- A snapshot table's row is a page because the user listed it. A title shows a page too, as on /wiki/Node.js.
        coalesce(content_type, '') = '' and datasource != 'snapshot_table'
        and coalesce(${listed}, '') = ''
            as goes_by_extension,
        (
            regexp_matches(content_type, '^(image|audio|video)/|^text/(css|vtt)|font|script|wasm')
            or regexp_matches(content_type, 'json|manifest|protobuf|/xml|(rss|atom|rdf)\+xml')
            or (ends_with(url_canonical, '/robots.txt') and url_canonical = url_origin || '/robots.txt')
            or (content_type like '%octet-stream' and regexp_matches(url_canonical, '\.(woff2?|[ot]tf|eot|ico)(\?|$)'))
            or if(
                goes_by_extension,
                regexp_matches(
                    url_canonical,
                    '(?i)^[^?]*\.(a?png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|heic|[cm]?js|css|woff2?|[ot]tf|eot'
                    || '|mp[34]|m4[av]|webm|og[gv]|wav|mov|vtt|wasm|json|webmanifest)(\?|$)'
                ),
                false
            )
        ) is true as is_part
    from latest
),

judged as (
    select
        *,
        case
            when own_indexable_known then own_indexable
            when obstacle is not null then false
            when all_signals_known then true
            else other_indexable
        end as indexable,
        outcome = 'answer' and redirect_to is null and coalesce(fetch_dest, 'document') = 'document'
        and not (loaded and is_part) as is_document
    from signals
)

select
    * replace (
        nullif(${text}, '') as ${text},
        try_cast(first_number(${number}, '${number_thousands}') as ${number_type}) as ${number},
        coalesce(single_run, false) as single_run
    ),
    is_document and (status between 200 and 299 or not status_known) is true as is_page,
    if(not indexable, coalesce(obstacle, nullif(own_reason, '')), null) as not_indexable_reason,
    coalesce(own_indexable_known, false) or indexable is not null as indexable_known,
    judged.${field} is not null as ${field}_known,
    meta_nofollow or header_nofollow as nofollow
from judged
