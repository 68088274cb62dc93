-- The findings to show where there is room for few: the gravest first, and then by the rank at stake.
-- Counting in a window would keep every row until the end, where this keeps only the best.
with totals as (
    select
        count(*) as findings,
        count(*) filter (severity = 'critical') as critical,
        min_by(
            {
                'severity': severity, 'kind': kind, 'label': label, 'url': url, 'value_before': value_before,
                'value_now': value_now, 'pages': pages, 'linked_from': linked_from, 'link_score': link_score
            },
            -- Equal ranks differ in their last digits.
            (severity != 'critical', severity = 'info', -round(link_score, 3), -pages, length(url), url, kind),
            $most::integer
        ) as best
    from finding_rows
    where $with_tentative or not tentative
)

select findings, critical, unnest(best, max_depth := 2) from totals  -- noqa: AL03
