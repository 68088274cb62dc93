-- One row per line that is not blank. Of a line that is not JSON, `record` keeps the leading URLs, or is NULL.
with numbered as (
    select line, row_number() over () as line_number
    from lines
),

mended as (
    select
        line,
        line_number,
        case
            when regexp_matches(line, '^\s*\{') is false then null
            when json_valid(line) then line
            -- Python writes half a surrogate pair as it finds it.
            else try(regexp_replace(line, '(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..', '\1', 'g')::json)::varchar
        end as whole
    from numbered
    where regexp_matches(line, '\S')
)

select
    line_number,
    whole is null as damaged,
    case
        when whole is not null then whole
        -- A second record on the same line would be lost.
        when regexp_matches(line, '.\{\s*"(final_)?url"') then null
        else nullif(regexp_extract(line, '^\{(,?\s*"(final_)?url"\s*:\s*"[^"\\\x00-\x1f]+")+'), '') || '}'
    end as record
from mended
