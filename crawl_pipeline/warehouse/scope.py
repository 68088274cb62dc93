"""What a crawl set out to cover. Two crawls can be compared only if that is the same."""

import json

import pyarrow.parquet as pq

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.model.manifests import Scope
from crawl_pipeline.model.settings import SiteSettings
from crawl_pipeline.model.urls import in_either_spelling
from crawl_pipeline.warehouse.crawl_folder import SCOPE_FILE
from crawl_pipeline.warehouse.records import fingerprint
from crawl_pipeline.warehouse.storage.location import Location


def scope_of(settings: SiteSettings, day_folder: Location | None) -> Scope:
    declared = (day_folder / SCOPE_FILE).read_json() if day_folder else None
    if not isinstance(declared, dict | None):
        raise PipelineError(f'{day_folder}/{SCOPE_FILE}: this must be a JSON object, such as {{"depth": 3}}.')
    return {
        "include": sorted(settings.include),
        "exclude": sorted(settings.exclude),
        "rewrite": [list(rule) for rule in settings.rewrite],
        # Only a hash is stored, since a crawler's arguments may hold passwords or cookies.
        "crawl": f"arguments with hash {fingerprint(settings.crawl)[:8]}" if settings.crawl else None,
        **_declared(declared or {}),
    }


def differences(before: Scope, now: Scope) -> list[str]:
    def shown(scope: Scope, key: str) -> str:
        return "not set" if scope.get(key) in (None, []) else json.dumps(scope[key], ensure_ascii=False)

    return [
        f"`{key}` was {shown(before, key)} and is {shown(now, key)}"
        for key in sorted(before.keys() | now.keys())
        if before.get(key) != now.get(key) and shown(before, key) != shown(now, key)
    ]


def has_same_reach(before: Scope | None, now: Scope | None) -> bool:
    """Whether two scopes differ at most in their patterns, so that it is known which URLs are in both."""
    if before is None or now is None:
        return True
    without_patterns: Scope = {"include": [], "exclude": []}
    return not differences(before | without_patterns, now | without_patterns)


def patterns(scope: Scope | None) -> tuple[str | None, str | None]:
    """`include` and `exclude`, each as one regular expression, for the in_scope macro."""
    included, excluded = (
        "|".join(f"(?:{in_either_spelling(pattern)})" for pattern in (scope or {}).get(key, ())) or None
        for key in ("include", "exclude")
    )
    return included, excluded


def diff_patterns(before: Scope | None, now: Scope | None) -> dict[str, str | None]:
    """Both sides' patterns, under the names that the diff's SQL binds."""
    names = ("included_before", "excluded_before", "included_now", "excluded_now")
    return dict(zip(names, (*patterns(before), *patterns(now)), strict=True))


def recorded_scope(file: Location) -> Scope | None:
    """The scope in a Parquet file's footer: one of our snapshots, or another's JSON object under the key `scope`."""
    try:
        with file.open() as content:
            footer = pq.read_metadata(content).metadata or {}
        scope = json.loads(footer[b"scope"])
    except ValueError, KeyError:
        return None
    if not isinstance(scope, dict):
        return None
    return scope if b"format_version" in footer else _declared(scope)


def _declared(keys: Scope) -> Scope:
    return {f"{SCOPE_FILE}: {key}": value for key, value in keys.items()}
