create macro finding(what, value_before, value_now) as {
    'kind': what, 'value_before': value_before::varchar, 'value_now': value_now::varchar
};

create macro chain_end(target, hops) as if(hops > 1, printf('%s (%d hops)', target, hops), target);

-- The segment of a URL in a site that names none.
create macro first_folder(url) as coalesce(nullif(regexp_extract(url, '^(?:[a-z]+://[^/]*)?(/[^/?]+/)', 1), ''), '/');

create macro host_of(url) as if(starts_with(url, 'http'), split_part(url, '/', 3), '');

create macro is_home(url) as ends_with(url, '/') and regexp_matches(url, '^https?://[^/]*/$');

-- The rank of the last of the 20 best ranked pages, or of the best 1% if that is more.
-- Pages that tie with it are in, unless they would double the number. The margins allow for rounding in equal ranks.
create macro important_rank(ranking) as table (
    with best as (
        select pagerank from query_table(ranking)
        where indexed and pagerank > (select min(pagerank) * 1.001 from query_table(ranking))
        order by pagerank desc
        limit (select greatest(20, count(*) // 100) from query_table(ranking) where indexed)
    ),

    ties as (
        select 1 from query_table(ranking) where indexed and pagerank >= (select min(pagerank) * 0.999 from best)
    )

    select min(pagerank) * if((select count(*) from ties) > 2 * count(*), 1.001, 0.999) as lowest from best
);
