-- One row per final URL that appeared, disappeared, changed or lost a measurement.
-- Text is read and compared for the suspects alone.
with new as (
    select * from snapshot semi join suspects using (url_key)
),

old as (
    select * from previous.snapshot semi join suspects using (url_key)
),

compared as (
    select
        coalesce(new.final_url, old.final_url) as url,
        coalesce(new.url_key, old.url_key) as url_key,
        coalesce(new.url_normid, old.url_normid) as url_normid,
        case when old.final_url is null then 'appeared' when new.final_url is null then 'disappeared' else 'both' end
            as presence,
        new.status as status_now,
        old.status as status_before,
        differs(new.status, old.status, new.status_known and old.status_known) as status_changed,
        new.indexable as idx_now,
        old.indexable as idx_before,
        -- A format that cannot give the whole verdict may still have seen a noindex come or go.
        if(
            new.indexable_known and old.indexable_known,
            new.indexable is distinct from old.indexable,
            (new.meta_noindex != old.meta_noindex or new.header_noindex != old.header_noindex) is true
        ) as indexable_changed,
        new.canonical_url as canon_now,
        old.canonical_url as canon_before,
        -- A canonical in a Link header could not be known to a file without headers.
        new.canonical_known and old.canonical_known
        and not (
            (new.canonical_in_header or old.canonical_in_header) is true
            and (new.canonical_in_header = old.canonical_in_header) is null
        ) as both_know_canonical,
        differs(new.canonical_url, old.canonical_url, both_know_canonical) as canonical_changed,
        new.title as title_now,
        old.title as title_before,
        differs(new.title, old.title, new.title_known and old.title_known) as title_changed,
        new.description as description_now,
        old.description as description_before,
        differs(new.description, old.description, new.description_known and old.description_known)
            as description_changed,
        new.h1 as h1_now,
        old.h1 as h1_before,
        differs(new.h1, old.h1, new.h1_known and old.h1_known) as h1_changed,
        coalesce(new.device = old.device, true) as same_device,
        new.lcp_ms as lcp_now,
        old.lcp_ms as lcp_before,
        same_device and moved(new.lcp_ms, old.lcp_ms, greatest($lcp_tolerance, new.lcp_spread, old.lcp_spread))
            as lcp_changed,
        new.composite as score_now,
        old.composite as score_before,
        same_device
        and moved(new.composite, old.composite, greatest($score_tolerance, new.score_spread, old.score_spread))
            as score_changed,
        new.not_indexable_reason,
        list_where(
            ['canonical', 'title', 'description', 'h1'],
            [
                both_know_canonical is false,
                (new.title_known and old.title_known) is false,
                (new.description_known and old.description_known) is false,
                (new.h1_known and old.h1_known) is false
            ]
        ) as unknown_fields,
        (new.single_run or old.single_run) is true as single_run
    from new
    full outer join old on new.final_url = old.final_url
),

classified as (
    select
        *,
        presence != 'both' or status_changed or indexable_changed or canonical_changed
        or title_changed or description_changed or h1_changed as page_changed,
        lcp_changed or score_changed as measurement_changed,
        presence = 'both'
        and ((lcp_now is null and lcp_before is not null) or (score_now is null and score_before is not null))
            as measurement_lost
    from compared
)

select * from classified
where
    (page_changed or measurement_changed or measurement_lost) and (presence = 'both' or $presence_known)
    and in_scope(url, $included_now::varchar, $excluded_now::varchar)
    and in_scope(url, $included_before::varchar, $excluded_before::varchar)
