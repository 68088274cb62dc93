-- One row per finding that only tells of another finding's event from a second side, with that other as its leader.
-- A link or a redirect that leads to a page that broke is one such.
with ranks (kind, family, place) as (
    values
        ('became_error', 'error', 1), ('fetch_failed', 'error', 1), ('redirect_to_error', 'error', 2),
        ('broken_link', 'error', 3), ('new_error', 'error', 3),
        ('became_noindex', 'hidden', 1), ('back_but_noindex', 'hidden', 1), ('canonical_elsewhere', 'hidden', 2),
        ('slower', 'speed', 1), ('score_fell', 'speed', 2)
),

related as not materialized (
    select damage.rowid as finding, url, mute, family, place, coalesce(target_normid, url_normid) as subject
    from damage
    inner join ranks using (kind)
),

of_one_subject as (
    select echo.finding, arg_min(leader.finding, (leader.place, leader.url)) as leader
    from related as leader
    inner join related as echo using (family, subject)
    where echo.place > 1 and leader.place < echo.place and fits_mute(leader.mute, echo.url)
    group by echo.finding
),

-- A crawler that obeys "noindex, nofollow" goes no further.
not_followed as (
    select uncrawled.rowid as finding, arg_min(leader.rowid, leader.url) as leader
    from day_links
    inner join damage as uncrawled on day_links.dst_normid = uncrawled.url_normid
    inner join damage as leader on day_links.src_normid = leader.url_normid
    where
        nofollow and uncrawled.cause = 'not_crawled' and leader.cause = 'became_noindex'
        and fits_mute(leader.mute, uncrawled.url)
    group by finding
),

-- A robots.txt that fails is an error of its own, and blocks its whole host.
failed_robots as (
    select robots.rowid as finding, arg_min(leader.rowid, leader.url) as leader
    from damage as leader
    inner join damage as robots on origin_of(leader.url) || '/robots.txt' = robots.url
    where leader.cause = 'blocked' and robots.kind = 'new_error' and fits_mute(leader.mute, robots.url)
    group by finding
),

echoes as (
    select * from of_one_subject
    union all
    select * from not_followed
    union all
    select * from failed_robots
)

select finding, min(leader) as leader from echoes anti join held using (finding) group by finding
