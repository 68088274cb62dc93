-- One row per chunk that a revisit borrows from.
select distinct unnest([original.chunk_version, confirmed.chunk_version]) as chunk_version from loans
