"""The size_ratio check, and which cause fits a diff that is too large."""

import math

from crawl_pipeline.model.fields import MEASUREMENTS, compared_fields
from crawl_pipeline.model.manifests import Check
from crawl_pipeline.model.settings import SiteSettings
from crawl_pipeline.model.wording import counted
from crawl_pipeline.warehouse.records import Record

_MEASUREMENTS = {"lcp": ("LCP", "lcp_tolerance_ms", " ms"), "score": ("the score", "score_tolerance", " points")}
_FIELDS = [field.flag for field in sorted(compared_fields(()), key=lambda field: field in MEASUREMENTS) if field.stems]
_ONE_WAY = 0.9


def size_ratio(summary: Record, settings: SiteSettings) -> Check:
    rows, pages = summary["counted"], summary["pages"]
    share = f" ({rows / pages:.1%})" if pages else ""
    limit = f"{settings.max_diff_ratio * 100:g}%"
    figures = f"{counted(rows, 'diff row')} for {counted(pages, 'page')}{share}; the limit is {limit}."
    if not rows or rows < settings.max_diff_ratio * pages:
        return Check("size_ratio", True, figures)
    return Check("size_ratio", False, f"{figures} {diagnose(summary)}")


def diagnose(summary: Record) -> str:
    rows, appeared, disappeared = summary["counted"], summary["appeared"], summary["disappeared"]
    half = rows / 2
    if summary["only_measured"] > half:
        return _measurement(summary)
    if summary["respelled"] > half:
        return (
            f"Respelling: {appeared:,} pages appeared and {disappeared:,} disappeared, and {summary['respelled']:,} of "
            f"them pair up, as in {summary['respelling']}. A `rewrite` rule (or --map) makes each pair one page."
        )
    if appeared + disappeared > _ONE_WAY * rows and min(appeared, disappeared) >= max(appeared, disappeared) * 2 / 3:
        return (
            f"Possibly respelling, or a move: {appeared:,} pages appeared and {disappeared:,} disappeared, such as "
            f"{summary['an_appeared_url']} and {summary['a_disappeared_url']}. If they are the same pages under "
            "other URLs, a `rewrite` rule (or --map) matches them."
        )
    if disappeared > half and summary["redirected"] <= disappeared / 2:
        return (
            f"A partial crawl, or a blocked crawler: {disappeared:,} pages disappeared, of which "
            f"{summary['blocked']:,} are blocked by robots.txt, {summary['fetch_failed']:,} failed to load and "
            f"{summary['not_crawled']:,} are still linked but were not crawled."
        )
    if summary["turned_away"] > half:
        return f"A blocked crawler: {summary['turned_away']:,} pages now answer 401, 403 or 429."
    if appeared > half:
        return f"A real site-wide change, unless the previous crawl was partial: {appeared:,} pages appeared."
    counts = {f"changed {field}": summary[f"{field}_changed"] for field in _FIELDS}
    counts |= {"appeared": appeared, "disappeared": disappeared}
    largest = sorted((item for item in counts.items() if item[1]), key=lambda item: -item[1])[:3]
    return f"A real site-wide change: {', '.join(f'{count:,} pages {what}' for what, count in largest)}."


def _measurement(summary: Record) -> str:
    field = max(_MEASUREMENTS, key=lambda name: summary[f"{name}_changed"])
    label, setting, unit = _MEASUREMENTS[field]
    changed, rose = summary[f"{field}_changed"], summary[f"{field}_rose"]
    fitting = math.ceil(summary[f"{field}_noise"] * 10) / 10
    one_way = max(rose, changed - rose) >= _ONE_WAY * changed
    return (
        f"One measurement dominates: {label} changed on {changed:,} pages ({rose:,} up, {changed - rose:,} down). "
        + ("Nearly all moved the same way, so this may be real. If not," if one_way else "That looks like noise, and")
        + f" a tolerance of {fitting:g}{unit} (`{setting}`) would cover 99% of those changes."
    )
