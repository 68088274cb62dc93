-- One row per URL that answered, redirects and errors too.
with answers as (
    select
        day_fetches.* exclude (
            outcome, redirect_normid, links_version, links_position, redirects_known, robots_txt, user_agent
        ),
        ranks.prid as url_prid,
        ranks.pagerank as url_pagerank
    from day_fetches
    left join ranks on day_fetches.url_normid = ranks.normid
    where outcome = 'answer'
)

-- A site's own fields get the names that its settings give them.
select columns('^(?:own__)?(.*)$') as "\1" from answers  -- noqa: RF05
