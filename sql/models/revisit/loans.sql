-- One row per revisit record or 304, with the fetch that holds its body, if that can be found.
with lenders as not materialized (
    select lender_pages.* replace (bare_digest(payload_digest) as payload_digest), chunks.chunk_order
    from lender_pages
    inner join chunks using (chunk_version)
),

own as materialized (
    select borrower_pages.* replace (bare_digest(payload_digest) as payload_digest), chunks.chunk_order
    from borrower_pages
    inner join chunks using (chunk_version)
    where is_revisit
),

-- These revisits name no particular fetch, so each stands for its URL's last answer.
unnamed as (
    select chunk_version, position, coalesce(refers_to_url, url) as url
    from own
    where payload_digest is null and refers_to is null and refers_to_date is null
),

-- A 304 confirms whatever its URL last answered, which may itself have been a revisit.
last_answers as (
    select url, lenders as confirmed
    from lenders
    where status between 200 and 299 and status != 206 and record_id is not null and url in (select url from unnamed)
    qualify row_number() over (partition by url order by chunk_order desc, position desc) = 1
),

revisits as materialized (
    select
        own.chunk_version,
        own.position,
        own.url,
        coalesce(own.refers_to_url, confirmed.refers_to_url, confirmed.url, own.url) as original_url,
        date_trunc('second', coalesce(own.refers_to_date, confirmed.refers_to_date)) as original_date,
        own,
        confirmed,
        coalesce(own.payload_digest, confirmed.payload_digest) as payload_digest,
        coalesce(own.refers_to, if(confirmed.is_revisit, confirmed.refers_to, confirmed.record_id)) as refers_to
    from own
    left join unnamed using (chunk_version, position)
    left join last_answers on unnamed.url = last_answers.url
),

-- Crawlers write digests in hex or in base32. The revisits' digests get both forms, since there are more lenders.
digests as materialized (
    select chunk_version, position, url, unnest([payload_digest, in_other_base(payload_digest)]) as payload_digest
    from revisits
),

originals as materialized (
    select * from lenders
    where
        not is_revisit and links_known and status != 206
        and (
            record_id in (select refers_to from revisits)
            or payload_digest in (select payload_digest from digests)
            or url in (select original_url from revisits where original_date is not null)
        )
),

-- Thousands of URLs can share one body, and any of them will do.
one_per_digest as (
    select * from originals
    qualify row_number() over (partition by payload_digest order by chunk_order desc, position desc) = 1
),

matches as (
    select digests.chunk_version, digests.position, 1 as preference, originals as original
    from digests
    inner join originals using (payload_digest, url)
    union all
    select revisits.chunk_version, revisits.position, 2 as preference, originals as original
    from revisits
    inner join originals on revisits.refers_to = originals.record_id
    union all
    select digests.chunk_version, digests.position, 3 as preference, one_per_digest as original
    from digests
    inner join one_per_digest using (payload_digest)
    union all
    select revisits.chunk_version, revisits.position, 4 as preference, originals as original
    from revisits
    inner join originals
        on revisits.original_url = originals.url and revisits.original_date = date_trunc('second', originals.fetched_at)
),

best as (
    select * from matches
    qualify
        row_number() over (
            partition by chunk_version, position
            order by preference asc, original.chunk_order desc, original.position desc
        ) = 1
)

select (chunks.chunk_order::bigint << 32) + position // $fetches_per_batch as batch, own, confirmed, original
from revisits
inner join chunks using (chunk_version)
left join best using (chunk_version, position)
