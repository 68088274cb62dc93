-- Whether a cell is empty, in the spelling of a spreadsheet, a database, pandas or R.
create or replace macro is_blank(cell) as (
    cell is null or regexp_full_match(cell, '(?i)[\s\pZ]*(|-|–|—|#?n/?a|<na>|nan|null|none|\\n)[\s\pZ]*')
);

-- A URL cell, or NULL for one that is empty or belongs to a note, a rule, a total or a repeated header.
create or replace macro as_url(cell) as case
    when starts_with(cell, 'http') and not ends_with(cell, ' ') then cell
    when is_blank(cell) then null
    when regexp_full_match(cell, '(?is)\s*([^\s/.]+\s+\S.*|[-=_*`#]+|(sub)?totals?:?|sum)\s*') then null
    when regexp_full_match(cell, '(?i)[\x{feff} ]?"?((final.?|page.?)?url|add?resse?|dirección|indirizzo)"?') then null
    when regexp_full_match(cell, '(?i)[\x{feff} ]?"?(src|dst|source|quelle|fonte)"?') then null
    else trim(cell)
end;

-- Whether a cell could be a URL, a path or a host. A number, a date or a word could not.
create or replace macro is_url_like(cell) as regexp_matches(cell, '^/|^\pL[\w+.-]*:\S|\pL\S*/|[./]\S*\pL');

-- A cell without the space that some files put after each separator. The test spares most cells the trimming.
create or replace macro unpadded(cell) as if(starts_with(cell, ' '), ltrim(cell), cell);

-- True or false, in the words of spreadsheets and of Screaming Frog's Indexability column.
create or replace macro as_flag(cell) as case
    -- The usual spellings are spared the patterns.
    when cell = 'true' or cell = 'True' or cell = 'TRUE' then true
    when cell = 'false' or cell = 'False' or cell = 'FALSE' then false
    when regexp_full_match(cell, '(?i)\s*(true|t|yes|y|1([.,]0+)?|vrai|oui|verdadero|s[ií]|wahr|ja|vero)\s*') then true
    when regexp_full_match(cell, '(?i)\s*(false|f|no|n|0([.,]0+)?|faux|non|falso|falsch|nein)\s*') then false
    when regexp_full_match(cell, '(?i)\s*ind(ex|icizz)\pL*\s*') then true
    when regexp_full_match(cell, '(?i)\s*(no[nt]?|nicht|niet|não)[ _-]?ind(ex|icizz)\pL*\s*') then false
end;

-- A status code: pandas saves 200 as 200.0.
create or replace macro as_status(number) as if(number = trunc(number), try_cast(number as smallint), null)::integer;

-- A time, if its year comes first. In 01/02/26, nothing tells the day from the month.
create or replace macro as_time(cell) as if(regexp_matches(cell, '^\s*\d{4}\D'), try_cast(cell as timestamp), null);

-- A URL-valued cell such as a canonical: '' where it is empty, and NULL where there is no such column.
create or replace macro as_target(cell) as case
    when starts_with(cell, 'http') or cell is null then cell
    when is_blank(cell) then ''
    else cell
end;

-- The URLs that advertools joined with `@@`. A URL may hold `@@` too, in which case the count is off.
create or replace macro split_urls(joined, expected) as case
    when joined is null or joined = '' then []
    when len(string_split(joined, '@@')) = expected then string_split(joined, '@@')
    else string_split(regexp_replace(joined, '@@([a-zA-Z][a-zA-Z0-9+.-]*:)', chr(10) || '\1', 'g'), chr(10))
end;
