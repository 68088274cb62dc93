-- One row that counts the snapshot's pages: indexable, not indexable, unknown and errors.
select
    count(*) filter (indexable and not is_error(status)) as indexable,
    count(*) filter (not indexable and not is_error(status)) as not_indexable,
    count(*) filter (indexable is null and not is_error(status)) as unknown,
    count(*) filter (is_error(status)) as errors
from snapshot
