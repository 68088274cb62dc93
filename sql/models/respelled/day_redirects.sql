-- One row per URL that redirects, in the current spelling. A redirect between two spellings of one URL is dropped.
with respelled as (
    select
        as_stored.* replace (
            coalesce(own.canonical, as_stored.url) as url,
            coalesce(own.key, url_key) as url_key,
            coalesce(own.normid, url_normid) as url_normid,
            coalesce(target.canonical, final_url) as final_url,
            coalesce(target.normid, final_normid) as final_normid
        )
    from stored_day_redirects as as_stored
    left join respellings as own on as_stored.url = own.url
    left join respellings as target on as_stored.final_url = target.url
)

select * from respelled
where url is distinct from final_url
qualify row_number() over (partition by url order by hops, final_url) = 1
