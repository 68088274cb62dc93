-- One row per page that appeared, disappeared or changed in a field that the diff lists.
select
    compared.*,
    reason,
    moved_url,
    single_run and not page_changed as tentative,
    list_filter(
        [
            if(not both_know_canonical, 'canonical', null),
            if(not both_know_${listed}, '${listed}', null),
            null
        ],
        lambda field: field is not null
    ) as unknown_fields
from compared
left join reasons using (url)
where (page_changed or measurement_changed) and not is_twin
