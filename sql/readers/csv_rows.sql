-- One row per row of a CSV file's body, as text. Nothing is guessed: DuckDB's sniffer misreads short rows.
select *
from read_csv(
        $path, columns = $columns, delim = $delimiter, quote = '"', escape = '"', new_line = '\n', header = false,
        auto_detect = false, null_padding = true, parallel = false, hive_partitioning = false,
        max_line_size = $max_row_bytes, buffer_size = $max_row_bytes
    )
