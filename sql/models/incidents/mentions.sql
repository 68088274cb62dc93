-- One row per damaged page and place that it is in. A large lot is sampled.
with strides as (
    select lot, (count(*) // $sample + 1)::ubigint as stride from roots group by lot having count(*) > 1
),

sampled as materialized (
    select finding as page, lot, stride, url, template from roots inner join strides using (lot)
    where hash(url) % stride = 0
)

select lot, stride, page as finding, place from places_of('sampled', $has_segments) inner join sampled using (page)
