-- One row per pair that differs in any field or lost a measurement. This is the only place where fields are compared.
with compared as (
    select
        url,
        presence,
        is_twin,
        coalesce(new.url_key, old.url_key) as url_key,
        coalesce(new.url_normid, old.url_normid) as url_normid,
        new.${compared} as ${compared_stem}_now,
        old.${compared} as ${compared_stem}_before,
        differs(new.status, old.status, new.status_known and old.status_known) as status_changed,
        -- A format that cannot tell whether a page is indexable may still have seen a noindex come or go.
        if(
            new.indexable_known and old.indexable_known,
            new.indexable is distinct from old.indexable,
            (new.meta_noindex != old.meta_noindex or new.header_noindex != old.header_noindex) is true
        ) as indexable_changed,
        new.indexable_known and new.indexable is null as is_left_empty,
        -- A canonical in a Link header could not be known to a file without headers.
        new.canonical_known and old.canonical_known
        and not (
            (new.canonical_in_header or old.canonical_in_header) is true
            and (new.canonical_in_header = old.canonical_in_header) is null
        ) as canonical_both_known,
        -- A canonical that was respelled along with its page has not changed.
        case
            when not is_twin then differs(new.canonical_url, old.canonical_url, canonical_both_known)
            when not canonical_both_known then false
            when differs(new.canonical_url = url, old.canonical_url = old.final_url, true) then true
            when new.canonical_url != url then url_normalized(new.canonical_url) != url_normalized(old.canonical_url)
            else false
        end as canonical_changed,
        new.${field}_known and old.${field}_known as ${field}_both_known,
        differs(new.${text}, old.${text}, ${text}_both_known) as ${text}_changed,
        differs_by(new.${number}, old.${number}, ${number}_both_known, ${number_tolerance}) as ${number}_changed,
        not is_twin and coalesce(new.device = old.device, true) as is_measured_alike,
        is_measured_alike and moved(new.lcp_ms, old.lcp_ms, greatest($lcp_tolerance, new.lcp_spread, old.lcp_spread))
            as lcp_changed,
        is_measured_alike
        and moved(new.composite, old.composite, greatest($score_tolerance, new.score_spread, old.score_spread))
            as score_changed,
        new.not_indexable_reason,
        (new.single_run or old.single_run) is true as single_run
    from pairs
),

classified as (
    select
        *,
        presence != 'both' or status_changed or indexable_changed or canonical_changed
        or ${listed}_changed
            as page_changed,
        false
        or ${unlisted}_changed
            as others_changed,
        lcp_changed or score_changed as measurement_changed,
        presence = 'both' and not is_twin
        and ((lcp_now is null and lcp_before is not null) or (score_now is null and score_before is not null))
            as measurement_lost
    from compared
)

select * from classified
where page_changed or others_changed or measurement_changed or measurement_lost
