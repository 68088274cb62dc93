-- One row if the file's footer holds our format version.
select try_cast(try(decode(value)) as bigint) as version
from parquet_kv_metadata($path)
where key = 'format_version'::blob and version is not null
