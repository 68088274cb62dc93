-- One row per damaged page and place that it is in. A large lot is sampled.
with strides as (
    select lot, count(*) // $sample + 1 as stride from roots group by lot having count(*) > 1
)

select lot, stride, finding, unnest(places_of(url, template, $has_segments)) as place
from roots
inner join strides using (lot)
where hash(url) % stride = 0
