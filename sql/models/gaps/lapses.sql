-- One row per page that a diff shows to be out of sight, with why: the reason that it is absent, or its error.
select
    url,
    url_normid,
    presence = 'disappeared' as is_absent,
    if(is_absent, coalesce(reason, 'disappeared'), status_now::varchar) as gap
from diff_rows
where is_absent or (presence = 'both' and is_error(status_now) and not is_error(status_before))
