-- One row per row of a CSV file's body, as text. Nothing is guessed: DuckDB's sniffer misreads short rows.
-- A regular file is read as it is, with its header. Of any other, a tidied copy without the header is read.
select *
from read_csv(
        $path, columns = $columns, delim = $delimiter, quote = '"', escape = '"', new_line = $new_line,
        header = $is_regular,
        auto_detect = false, null_padding = not $is_regular, parallel = $is_regular, hive_partitioning = false,
        max_line_size = $max_row_bytes, buffer_size = $max_row_bytes
    )
