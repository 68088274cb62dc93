-- Whether a URL matches one of the `include` patterns, if there are any, and none of the `exclude` patterns.
create macro in_scope(url, included, excluded) as (
    (included is null or regexp_matches(url, included)) and (excluded is null or not regexp_matches(url, excluded))
);

-- Whether two measurements differ by more than the tolerance. Rounding keeps 85.3 to 85.8 within 0.5.
create macro moved(value_now, value_before, tolerance) as coalesce(
    round(abs(value_now - value_before) - tolerance, 6) > 0, false
);

-- Null-safe, but only a field that both sides could know can have changed.
create macro differs(value_now, value_before, known) as (
    coalesce(known, false) and value_now is distinct from value_before
);
