-- One row for a block of lines: its keys, its first line that is of no use, and whether its last line is damaged.
with keyed as (
    select line_number, damaged, json_keys(record) as keys
    from objects
)

select
    list_distinct(flatten(list(distinct keys))) as keys,
    min(line_number) filter (where keyed.keys is null) as broken_line,
    arg_max(damaged, line_number) as ends_badly
from keyed
