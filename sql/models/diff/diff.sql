-- One row per page that appeared, disappeared or changed in a field that the diff lists.
select
    compared.*,
    reason,
    moved_url,
    single_run and not page_changed as tentative,
    list_filter(
        [
            if(not canonical_both_known, 'canonical', null),
            if(not ${listed}_both_known, '${listed}', null),
            null
        ],
        lambda field: field is not null
    ) as unknown_fields
from compared
left join reasons using (url)
where (page_changed or measurement_changed) and not is_twin
