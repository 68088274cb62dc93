-- One row per candidate URL in a range of row numbers.
select url from candidates where rowid >= $lowest and rowid < $beyond
