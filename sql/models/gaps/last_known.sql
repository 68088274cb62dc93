-- One row per page to remember: one that is absent or an error, or of which some fields cannot be told today.
with all_lapses as materialized (
    select * from gap.lapses
    union all
    select * from main.lapses where url not in (select final_url from last_known_before)
),

known as materialized (
    select * from last_known_before
    union all by name
    select
        * exclude (fingerprint),
        $previous_day::date as ${compared}_day,
        $day::date as since
    from previous.snapshot
    where
        url_key in (
            select url_key from dimmed
            union all
            select url_key from previous.snapshot semi join all_lapses using (url_normid)
        )
        and final_url not in (select final_url from last_known_before)
),

out_of_sight as (
    select known.* replace (all_lapses.gap as gap, if(known.gap is null, $day::date, since) as since)
    from known
    inner join all_lapses on known.final_url = all_lapses.url
    where all_lapses.gap != 'respelled'
),

not_met as (
    select * from last_known_before
    where final_url not in (select url from all_lapses) and url_key not in (select url_key from snapshot)
),

dimmed_rows as (
    select * from snapshot semi join dimmed using (url_key)
),

paired as (
    select
        new,
        old,
        new.status_known or not old.status_known as has_status,
        tells_indexable(new.indexable_known, new.meta_noindex)
        or not tells_indexable(old.indexable_known, old.meta_noindex) as has_indexable,
        (new.canonical_known or not old.canonical_known)
        and not (old.canonical_in_header is true and new.canonical_in_header is null) as has_canonical,
        new.${field}_known or not old.${field}_known as ${field}_is_todays,
        coalesce(new.lcp_ms, new.composite) is not null or coalesce(old.lcp_ms, old.composite) is null
            as has_measurements
    from known as old
    inner join dimmed_rows as new on old.final_url = new.final_url
    where not is_error(old.status)
),

partly_seen as (
    select
        new.final_url,
        new.url_key,
        new.url_normid,
        if(has_status, new.status, old.status) as status,
        new.status_known or old.status_known as status_known,
        if(has_status, $day::date, old.status_day) as status_day,
        if(has_indexable, new.indexable, old.indexable) as indexable,
        if(has_indexable, new.indexable_known, old.indexable_known) as indexable_known,
        if(has_indexable, new.not_indexable_reason, old.not_indexable_reason) as not_indexable_reason,
        if(has_indexable, new.meta_noindex, old.meta_noindex) as meta_noindex,
        if(has_indexable, new.header_noindex, old.header_noindex) as header_noindex,
        if(has_indexable, $day::date, old.indexable_day) as indexable_day,
        if(has_canonical, new.canonical_url, old.canonical_url) as canonical_url,
        if(has_canonical, new.canonical_in_header, old.canonical_in_header) as canonical_in_header,
        new.canonical_known or old.canonical_known as canonical_known,
        if(has_canonical, $day::date, old.canonical_url_day) as canonical_url_day,
        if(${field}_is_todays, new.${field}, old.${field}) as ${field},
        new.${field}_known or old.${field}_known as ${field}_known,
        if(${field}_is_todays, $day::date, old.${field}_day) as ${field}_day,
        if(has_measurements, new.lcp_ms, old.lcp_ms) as lcp_ms,
        if(has_measurements, new.composite, old.composite) as composite,
        if(has_measurements, new.lcp_spread, old.lcp_spread) as lcp_spread,
        if(has_measurements, new.score_spread, old.score_spread) as score_spread,
        if(has_measurements, new.device, old.device) as device,
        if(has_measurements, new.single_run, old.single_run) as single_run,
        if(has_measurements, $day::date, old.lcp_ms_day) as lcp_ms_day,
        if(has_measurements, $day::date, old.composite_day) as composite_day,
        old.since
    from paired
),

remembered as (
    select * from out_of_sight
    union all by name
    select * from not_met
    union all by name
    select * from partly_seen
)

select * from remembered
where (since <= $forget_through::date) is not true
