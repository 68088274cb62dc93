-- One row: how the snapshot's pages stand.
select
    count(*) filter (indexable and not is_error(status)) as indexable,
    count(*) filter (not indexable and not is_error(status)) as not_indexable,
    count(*) filter (indexable is null and not is_error(status)) as unknown,
    count(*) filter (is_error(status)) as errors
from snapshot
