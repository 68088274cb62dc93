-- One row per row of wanted_urls, filled by urls.py.
create table urls (
    base varchar,
    href varchar,
    resolved varchar,
    can_rank boolean,
    origin varchar,
    canonical varchar,
    normalized varchar,
    normid uuid,
    key bigint
)
