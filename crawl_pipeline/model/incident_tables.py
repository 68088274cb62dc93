"""The stored columns of findings and incidents, and of what each day hands on to the next."""

from functools import cache

from crawl_pipeline.model import tables
from crawl_pipeline.model.fields import Fields, compared_fields
from crawl_pipeline.model.tables import Column, Table, pick

_PLACE = "struct(type varchar, value varchar)"

FINDINGS = (
    Column("kind", "varchar", "What happened"),
    Column("direction", "varchar", "`worse`, `better` or `neutral`"),
    Column("severity", "varchar", "`critical`, `warning` or `info`"),
    Column("label", "varchar", "The kind, in words"),
    Column("url", "varchar", "The URL concerned"),
    Column("value_before", "varchar", "What was last known"),
    Column("value_now", "varchar", "What it is"),
    Column("pages", "bigint", "How many pages it covers"),
    Column("linked_from", "varchar[]", "For a broken link, the best ranked pages that hold it"),
    Column("pagerank", "double", "The PageRank at stake"),
    Column("link_score", "double", "The same, from 0 to 100"),
    Column("segment", "varchar", "The part of the site"),
    Column("tentative", "boolean", "Whether it rests on a single Lighthouse run"),
    Column("urgent", "boolean", "Whether its kind is critical on an important page"),
    *pick(tables.DIFF, "url_normid"),
    Column("target", "varchar", "Where the page's canonical or redirect now leads"),
    Column("target_normid", "uuid", "The normid of a redirect's target"),
    Column("was_indexable", "boolean", "Whether the page may have been indexable before"),
    Column("template", "varchar", "The template that it had before"),
    Column("arrives_hidden", "boolean", "Whether the page has appeared, and is not indexable"),
)


@cache
def last_known(own: Fields) -> Table:
    """One row per page of which the day's snapshot knows less than an earlier one did."""
    return (
        *pick(tables.snapshot(own), "final_url", "url_normid", "url_key"),
        *tables.signed_page_state(own),
        *(
            Column(f"{field.column}_day", "date", f"When {field.name} was last known", f"{field.signed_name}_day")
            for field in compared_fields(own)
        ),
        Column("gap", "varchar", "Why the page is out of sight: a reason or a status. NULL if only some fields are"),
        Column("since", "date", "The first day of the gap"),
    )


INCIDENTS = (
    Column("id", "varchar", "The same on every day, however the days were built"),
    Column("kind", "varchar", "The kind of finding at its root"),
    Column("state", "varchar", "`open`, `resolved`, `muted` or `accepted`"),
    Column("severity", "varchar", "`critical` or `warning`"),
    Column("summary", "varchar", "One sentence: what, where, how many of how many, and why"),
    Column("pages", "bigint", "How many pages are damaged; for a resolved one, how many were at its worst"),
    Column("pagerank", "double", "Their PageRank at stake, summed"),
    Column("opened", "date", "The day on which it was first seen"),
    Column("resolved", "date", "The day on which its pages were seen to be well again"),
    Column("flapping", "boolean", "Whether it has come back after being resolved, or after ceasing to be critical"),
    Column("event", "varchar", "What people are told on this day: `opened`, `grew`, `resolved` or nothing"),
    Column("mute_reason", "varchar", "The `reason` of the mute in force"),
    Column("cause", "varchar", "What its findings have in common: a kind, or a class of errors"),
    Column("why", "varchar", "The robots.txt line, or the one target, that explains it"),
    Column("mute", "integer", "The place in the settings of the mute in force"),
    Column("reach", _PLACE, "Where later damage of the same cause counts as part of it"),
    Column("place", _PLACE, "Where its summary says that it is"),
    Column("grown", "date", "The latest day on which it got a finding"),
    Column("peak_pages", "bigint", "The most pages that it has had since it last opened"),
    Column("peak_summary", "varchar", "Its summary on that day"),
    Column("mass", "double", "How many of its pages count toward severity, once churn is set off"),
    Column("is_massive", "boolean", "Whether that mass alone makes it critical"),
    Column("critical_crawls", "integer", "For how many crawls in a row it has been open and critical, up to two"),
    Column("told_pages", "bigint", "How many pages it had when people were last told that it was open"),
    Column("is_told", "boolean", "Whether people have been told of its present spell as a critical incident"),
    Column("is_awaited", "boolean", "Whether people were told that it opened, and not yet that it is resolved"),
)

INCIDENT_PAGES = (
    Column("id", "varchar", "The incident"),
    Column("url", "varchar", "The page"),
    *pick(FINDINGS, "kind", "value_before", "value_now", "pagerank", "segment"),
    *pick(FINDINGS, "url_normid", "target", "was_indexable", "template"),
    *pick(INCIDENTS, "cause"),
    Column("is_root", "boolean", "Whether the finding is the cause itself, and no consequence of it"),
    Column("is_critical", "boolean", "Whether the finding was critical"),
    Column("leaves", "varchar", "What is left of the page: `indexable`, `hidden` or `nothing`"),
    Column("since", "date", "The day of the finding"),
    Column("unseen_since", "date", "The first of the crawls that have not met the page"),
    Column("healed", "date", "The day on which the page was seen to be well again"),
)
