-- One row per batch of revisits. A batch lies within one chunk.
select distinct batch, own.chunk_version from loans order by batch
