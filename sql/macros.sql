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

-- The same for numbers, of which a move within the tolerance is no change.
create macro differs_by(value_now, value_before, known, tolerance) as (
    differs(value_now, value_before, known)
    and (value_now is null or value_before is null or moved(value_now::double, value_before, tolerance))
);

-- Some crawlers write status 0 where there was no answer.
create macro is_error(status) as coalesce(status >= 400 or status = 0, false);

create macro origin_of(url) as regexp_extract(url, '^https?://[^/]*');

-- A number without its unit and the spaces or apostrophes that group its digits.
create macro bare_number(cell) as regexp_replace(cell, '(?i)[\s\pZ''’]|(ms|%)\s*$', '', 'g');

-- A bare number as SQL spells it. `thousands` is the mark that groups digits in this file, or ''.
create macro respelled(bare, thousands) as case
    when regexp_full_match(bare, '[1-9]\d{0,2}[.,]\d{3}') then replace(replace(bare, thousands, ''), ',', '.')
    when regexp_full_match(bare, '[1-9]\d{0,2}(,\d\d)*(,\d{3})+(\.\d+)?') then replace(bare, ',', '')
    when regexp_full_match(bare, '[1-9]\d{0,2}(\.\d{3})+(,\d+)?') then replace(replace(bare, '.', ''), ',', '.')
    else replace(bare, ',', '.')
end;

-- A number with a decimal point or comma. Most cells are as SQL spells them, and are spared the patterns.
-- In a bare coalesce, DuckDB would work out the repeated bare_number for every cell. Inside a case, it does not.
create macro as_number(cell, thousands) as case
    when cell is not null
        then coalesce(
                try_cast(if(thousands = '.' and contains(cell, '.'), null, cell) as double),
                try_cast(respelled(bare_number(cell), thousands) as double)
            )
end;

-- The first number in a text such as "From $1,299.00 a year", or NULL.
create macro first_number(text, thousands) as as_number(
    regexp_extract(text, '(\B-)?(\B\.\d+|\d{1,3}(,\d\d)*([\pZ''’.,]\d{3})+\b|\d+)([.,]\d+)?(e[-+]\d+)?'), thousands
);
