"""Every asset, declared once. The command line, staleness and Dagster all read these entries."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from crawl_pipeline.assets.diff.files import DIFF_FILES
from crawl_pipeline.extract.shaping import EXTRACTOR_VERSION
from crawl_pipeline.model import incident_tables, tables
from crawl_pipeline.model.fields import Fields, signatures
from crawl_pipeline.model.wording import diff_summary, masked
from crawl_pipeline.warehouse.records import Record, fingerprint
from crawl_pipeline.warehouse.site import (
    FINDINGS_FILE,
    GAP_CHANGES_FILE,
    INCIDENT_PAGES_FILE,
    INCIDENTS_FILE,
    LAST_KNOWN_FILE,
    MANIFEST,
    RANKS_FILE,
    REPORT_FILE,
    SNAPSHOT_FILE,
    Site,
)

if TYPE_CHECKING:
    from crawl_pipeline.assets.staleness import Plan, Status

# A page that is out of sight is remembered for this many crawls, and a resolved incident can reopen within this many.
CRAWLS_REMEMBERED = 30
CRAWLS_TO_REOPEN = 7


class Output(NamedTuple):
    """What Dagster shows as an asset. Its columns follow from the sites' own fields."""

    description: str
    columns: Callable[[Fields], tables.Table] = lambda _: ()


@dataclass(frozen=True)
class Asset:
    outputs: Mapping[str, Output]
    upstream: tuple[str, ...]
    # Returns everything that decides the asset's content. It is called only once the upstream assets are published.
    inputs: Callable[[Plan, str], Record]
    # The function is named and not imported, so that a command with nothing to build need not load it.
    build: str
    files: tuple[str, ...]  # They are published in this order. The last one holds the asset's record.
    logic: int  # Raise this when the same inputs would give another result.
    spared: tuple[str, ...] = ()  # It is built without these of its upstream assets, should their checks fail.
    remembers: bool = False  # Whether it is made from its own result for the previous crawl.
    checks: Mapping[str, str] = field(default_factory=dict)
    metadata: Callable[[Status, Site, str], Record] = lambda *_: {}  # What Dagster shows of a day.


def _pages_inputs(plan: Plan, day: str) -> Record:
    settings = plan.site.settings
    return {
        "files": plan.carried_files(day) if settings.carry_forward else plan.own_files(day),
        "shaping": fingerprint([EXTRACTOR_VERSION, settings.columns, signatures(settings.own_fields)]),
        "scope": plan.site.scope(day),
    }


def _pages_metadata(_status: Status, site: Site, day: str) -> Record:
    manifest = site.published_manifest(day)
    return {"chunks": len(manifest.chunks), "ignored": manifest.ignored[:100], "bad_pages": manifest.facts.bad_pages}


def _pagerank_inputs(plan: Plan, day: str) -> Record:
    return {"merged": plan.site.published_manifest(day).merged}


def _snapshot_inputs(plan: Plan, day: str) -> Record:
    return _pagerank_inputs(plan, day) | {"scope": plan.site.published_manifest(day).scope}


def _diff_inputs(plan: Plan, day: str) -> Record:
    previous, settings = plan.site.previous_crawl(day), plan.site.settings
    return {
        "snapshot": plan.made_from(day, "snapshot"),
        "previous_day": previous,
        "previous_snapshot": plan.made_from(previous, "snapshot"),
        "settings": [*settings.tolerances, settings.max_diff_ratio],
    }


def _diff_metadata(status: Status, _site: Site, _day: str) -> Record:
    facts = status.facts
    shown = ("changed", "appeared", "disappeared", "unchanged", "redirects_changed", "links_broken", "previous_day")
    return {"summary": diff_summary(facts), **{key: facts[key] for key in shown}}


def _findings_inputs(plan: Plan, day: str) -> Record:
    previous, settings = plan.site.previous_crawl(day), plan.site.settings
    memory = plan.facts(previous, "findings")
    return {
        "snapshot": plan.made_from(day, "snapshot"),
        "previous_day": previous,
        "previous_snapshot": plan.made_from(previous, "snapshot"),
        "diff": plan.made_from(day, "diff") if plan.is_done(day, "diff") else None,
        "ranks": [
            plan.made_from(day, "pagerank") if plan.is_done(day, "pagerank") else None,
            plan.made_from(previous, "pagerank"),
        ],
        "last_known": memory.get("last_known"),
        "forget_through": plan.last_expired(day, memory.get("ageing", ()), CRAWLS_REMEMBERED),
        "settings": [*settings.tolerances, _segments(plan)],
    }


def _incidents_inputs(plan: Plan, day: str) -> Record:
    memory, settings = plan.facts(plan.latest_before(day, "incidents"), "incidents"), plan.site.settings
    judging = {"critical_pages", "critical_site_share", "critical_segment_share", "accept_after", "mute"}
    return {
        "findings": plan.facts(day, "findings").get("findings"),
        "snapshots": [plan.made_from(each, "snapshot") for each in (day, plan.site.previous_crawl(day))],
        "earlier": memory.get("state"),
        "forget_through": plan.last_expired(day, memory.get("ageing", ()), CRAWLS_REMEMBERED),
        "close_through": plan.last_expired(day, memory.get("healing", ()), CRAWLS_TO_REOPEN),
        "settings": fingerprint([settings.model_dump_json(include=judging), settings.tolerances, _segments(plan)]),
    }


def _incidents_metadata(status: Status, _site: Site, _day: str) -> Record:
    facts = status.facts
    return {
        "critical": facts["critical"],
        "warnings": facts["warnings"],
        "open": [masked(each["summary"]) for each in facts["open"]],
    }


def _segments(plan: Plan) -> str:
    return fingerprint([*plan.site.settings.segments.items()])


def _report_inputs(plan: Plan, day: str) -> Record:
    trend = [(each, plan.made_from(each, "snapshot"), plan.made_from(each, "diff")) for each in plan.trend(day)]
    return {
        "trend": fingerprint(trend),
        "ranks": [plan.made_from(each, "pagerank") for each in (day, plan.site.previous_crawl(day))],
        "state": [plan.made_from(day, asset) for asset in ("findings", "incidents")],
    }


# The assets are listed in build order.
ASSETS = {
    "pages": Asset(
        outputs={
            "pages": Output("One row per URL that the day fetched: the latest fetch.", tables.fetches),
            "links": Output("One row per hyperlink, with both ends in every URL form.", lambda _: tables.CHUNK_LINKS),
        },
        upstream=("chunks",),
        inputs=_pages_inputs,
        build="crawl_pipeline.assets.pages.asset:build_pages",
        files=(MANIFEST,),
        logic=4,
        checks={"complete_input": "No crawl file is empty, each reads to its end, and the day holds something."},
        metadata=_pages_metadata,
    ),
    "pagerank": Asset(
        outputs={"pagerank": Output("One row per node of the link graph, with its rank.", lambda _: tables.PAGERANK)},
        upstream=("pages", "links"),
        inputs=_pagerank_inputs,
        build="crawl_pipeline.assets.pagerank.asset:build_pagerank",
        files=(RANKS_FILE,),
        logic=1,
        checks={"rank_valid": "Ids are unique, ranks sum to 1, and one more iteration stays within the error bound."},
    ),
    "snapshot": Asset(
        outputs={"snapshot": Output("One row per final URL in scope: what the diff compares.", tables.snapshot)},
        upstream=("pages",),
        inputs=_snapshot_inputs,
        build="crawl_pipeline.assets.snapshot:build_snapshot",
        files=(SNAPSHOT_FILE,),
        logic=3,
        checks={"self_diff_empty": "No URL is there twice, and the diff's own SQL finds no row to differ from itself."},
    ),
    "diff": Asset(
        outputs={"diff": Output("One row per page that changed since the previous crawl.", lambda _: tables.DIFF)},
        upstream=("snapshot",),
        inputs=_diff_inputs,
        build="crawl_pipeline.assets.diff.asset:build_diff",
        files=tuple(f"{name}.parquet" for name in DIFF_FILES),
        logic=3,
        checks={
            "same_scope": "Both snapshots record the same scope.",
            "size_ratio": "The diff has fewer rows than max_diff_ratio times the snapshot's.",
        },
        metadata=_diff_metadata,
    ),
    "findings": Asset(
        outputs={
            "findings": Output(
                "One row per piece of news, against what was last known of each page.",
                lambda _: incident_tables.FINDINGS,
            )
        },
        upstream=("pagerank", "snapshot", "diff"),
        spared=("pagerank", "diff"),
        remembers=True,
        inputs=_findings_inputs,
        build="crawl_pipeline.assets.findings.asset:build_findings",
        files=(GAP_CHANGES_FILE, LAST_KNOWN_FILE, FINDINGS_FILE),
        logic=1,
    ),
    "incidents": Asset(
        outputs={
            "incidents": Output("One row per cause of damage, as of the day.", lambda _: incident_tables.INCIDENTS)
        },
        upstream=("findings",),
        remembers=True,
        inputs=_incidents_inputs,
        build="crawl_pipeline.assets.incidents.asset:build_incidents",
        files=(INCIDENT_PAGES_FILE, INCIDENTS_FILE),
        logic=1,
        metadata=_incidents_metadata,
    ),
    "report": Asset(
        outputs={"report": Output("The day's incidents and findings, as one self-contained HTML page.")},
        upstream=("pagerank", "diff", "incidents"),
        inputs=_report_inputs,
        build="crawl_pipeline.report:build_report",
        files=(REPORT_FILE,),
        logic=3,
        metadata=lambda _, site, day: {"report": site.report_url(day)},
    ),
}
# Maps each of Dagster's assets to the entry that builds it. `pages` makes the chunks, which Dagster shows apart so that
# workers can share them.
OUTPUTS = {"chunks": "pages"} | {output: name for name, asset in ASSETS.items() for output in asset.outputs}


def upstream_of(asset: str) -> list[str]:
    """The assets that build what this one is made from."""
    return list(dict.fromkeys(OUTPUTS[name] for name in ASSETS[asset].upstream if OUTPUTS[name] != asset))


def with_upstream(asset: str) -> list[str]:
    needed = {asset, *(name for upstream in upstream_of(asset) for name in with_upstream(upstream))}
    return [name for name in ASSETS if name in needed]
