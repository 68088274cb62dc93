-- One row per redirect change shown: those that end badly first.
select *, change = 'loop' or is_error(target_status) as ends_badly
from redirect_diff
order by ends_badly desc, url asc
limit $most
