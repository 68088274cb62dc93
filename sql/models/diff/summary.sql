-- One row: the diff in numbers, for people and for the diagnosis.
with in_both_scopes as (
    select count(*) + $settled_pages as pages from snapshot
    where in_scope(final_url, $included_before::varchar, $excluded_before::varchar)
)

select
    (select pages from in_both_scopes) as pages,
    count(*) as rows,
    count(*) filter (not tentative) as counted,
    count(*) filter (presence = 'both') as changed,
    count(*) filter (presence = 'appeared') as appeared,
    count(*) filter (presence = 'disappeared') as disappeared,
    (select pages from in_both_scopes) - count(*) filter (presence != 'disappeared') as unchanged,
    count(*) filter (${diffed_flag}_changed) as ${diffed_flag}_changed,
    (
        select count(*) from compared
        where
            false
            or compared.${own}_changed
    ) as others_changed,
    (select count(*) from compared where measurement_lost) as measurements_lost,
    (select count(*) from redirect_diff_rows) as redirects_changed,
    (select count(*) from broken_link_rows) as links_broken,
    count(*) filter (not page_changed and not tentative) as only_measured,
    count(*) filter (diff_rows.lcp_changed and lcp_now > lcp_before) as lcp_rose,
    count(*) filter (diff_rows.score_changed and score_now > score_before) as score_rose,
    quantile_disc(abs(lcp_now - lcp_before), 0.99) filter (diff_rows.lcp_changed) as lcp_noise,
    quantile_disc(abs(score_now - score_before), 0.99) filter (diff_rows.score_changed) as score_noise,
    count(*) filter (reason = 'respelled') as respelled,
    min(url || ' -> ' || moved_url) filter (reason = 'respelled' and presence = 'disappeared') as respelling,
    min(url) filter (presence = 'appeared') as an_appeared_url,
    min(url) filter (presence = 'disappeared') as a_disappeared_url
from diff_rows
