"""crawl-pipeline.toml, validated."""

import re
import tomllib
from datetime import date, datetime, time, timedelta
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

import duckdb
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.model import tables
from crawl_pipeline.model.fields import Fields, Selector, compared_fields, own_field
from crawl_pipeline.model.kinds import WORSE_KINDS

SETTINGS_FILE = "crawl-pipeline.toml"
# The names that the `columns` setting can map to a header: in tables of pages, in crawlers' exports, and for links.
MAPPABLE_COLUMNS = {
    *(field.name for field in compared_fields(())),
    *("final_url", "url", "device", "not_indexable_reason"),
    *("content_type", "status_text", "meta_robots", "header_robots", "redirect_url", "redirect_type", "crawl_time"),
    *("src", "dst", "text", "nofollow", "link_type", "follow", "rel"),
}
# A user's field may not take these names. Each is a column of some view, or would clash with a kind of finding.
_TAKEN_NAMES = {
    *(column.name for column in (*tables.fetches(()), *tables.snapshot(()), *tables.PAGERANK)),
    *("day", "filename", "segment", "url_prid", "url_pagerank", "canonical", "indexability"),
}
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def check_site_name(name: str) -> str:
    # A site is a folder and half of a Dagster partition key, which `|`, commas and brackets would break.
    if not re.fullmatch(r"\w[\w .=@+-]*", name):
        raise ValueError("a site's name may hold letters, digits, spaces and . _ = @ + -")
    return name


def _duration(value: Any) -> timedelta:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([smhdw])[a-z]*", str(value).strip().lower())
    if not match or re.search(r"ms$|mi?l|mo", str(value).lower()):
        raise ValueError('write a duration like "30s", "10m", "6h", "1d" or "2w"')
    return timedelta(**{_UNITS[match[2]]: float(match[1])})


def _time_of_day(value: Any) -> time:
    match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", str(value).strip())
    if not match:
        raise ValueError('write a time of day like "06:00" or "18:30", and give its zone as `timezone`')
    return time(int(match[1]), int(match[2]))


def _url_pattern(pattern: str) -> str:
    try:
        duckdb.connect().execute("select regexp_matches('', ?)", [pattern]).close()
    except duckdb.Error as error:
        raise ValueError(f"{pattern!r} is not an RE2 regular expression ({str(error).splitlines()[0]})") from error
    return pattern


def _rewrite_rule(rule: tuple[str, str]) -> tuple[str, str]:
    pattern, replacement = rule
    try:
        re.sub(pattern, replacement, "")
    except (re.error, IndexError) as error:
        raise ValueError(f"cannot replace {pattern!r} with {replacement!r} ({error})") from error
    if re.search(r"\$\d", replacement):
        raise ValueError(r"refer to a group as \1, not as $1")
    return rule


def _column_name(name: str) -> str:
    if name not in MAPPABLE_COLUMNS:
        raise ValueError(f"unknown column; the known ones are {', '.join(sorted(MAPPABLE_COLUMNS))}")
    return name


def _field_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,62}", name):
        raise ValueError("a field's name may hold lower-case letters, digits and _, and starts with a letter")
    if name in _TAKEN_NAMES or name.endswith("_known"):
        raise ValueError("this name is taken by one of our columns. Choose another")
    return name


def _worse_kind(kind: str) -> str:
    if kind not in WORSE_KINDS:
        raise ValueError(f"only findings for the worse make incidents, and their kinds are {', '.join(WORSE_KINDS)}")
    return kind


def _memory_size(size: str) -> str:
    if not re.fullmatch(r"[1-9]\d*(\.\d+)? *[MGT]i?B|0\.\d*[1-9]\d* *[GT]i?B", size, re.IGNORECASE):
        raise ValueError('write a size like "500MB" or "4GB"')
    return size


def _time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise ValueError('name a time zone like "Europe/Paris"') from error
    return name


Duration = Annotated[timedelta, BeforeValidator(_duration)]
UrlPattern = Annotated[str, AfterValidator(_url_pattern)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Mute(_Section):
    kind: Annotated[str, AfterValidator(_worse_kind)] | None = None
    url: UrlPattern | None = None
    until: date | None = None  # This is the last day that is muted.
    reason: str | None = None

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.kind or self.url):
            raise ValueError("a mute needs a `kind`, a `url` pattern, or both")
        return self


class SiteSettings(_Section):
    include: list[UrlPattern] = []
    exclude: list[UrlPattern] = []
    rewrite: list[Annotated[tuple[str, str], AfterValidator(_rewrite_rule)]] = []
    carry_forward: bool = False
    lcp_tolerance_ms: Amount = 50.0
    score_tolerance: Amount = 0.5
    max_diff_ratio: Annotated[Amount, Field(gt=0)] = 0.5
    segments: dict[str, UrlPattern] = {}
    critical_pages: Annotated[int, Field(ge=1)] = 20
    critical_site_share: Share = 0.05
    critical_segment_share: Share = 0.5
    accept_after: Duration = timedelta(days=14)
    mute: list[Mute] = []
    columns: dict[Annotated[str, AfterValidator(_column_name)], str] = {}
    fields: dict[Annotated[str, AfterValidator(_field_name)], Selector] = {}
    crawl: list[str] = Field(default=[], repr=False)
    crawl_timeout: Duration = timedelta(hours=6)
    crawl_exit_codes: list[int] = Field(default=[0], min_length=1)
    expect_every: Duration | None = None

    @cached_property
    def own_fields(self) -> Fields:
        return tuple(own_field(name, selector) for name, selector in sorted(self.fields.items()))

    @property
    def tolerances(self) -> list[float]:
        own = (selector.tolerance for _, selector in sorted(self.fields.items()))
        return [self.lcp_tolerance_ms, self.score_tolerance, *own]

    @model_validator(mode="after")
    def _crawler_knows_where_to_write(self) -> Self:
        if self.crawl and not any("{out}" in argument for argument in self.crawl):
            raise ValueError("`crawl` needs an argument with {out}, the folder that the crawler is to write in")
        return self


class ScheduleSettings(_Section):
    enabled: bool = True
    at: Annotated[time, BeforeValidator(_time_of_day)] = Field(default=time(6), alias="time")
    timezone: Annotated[str, AfterValidator(_time_zone)] = "UTC"
    quiet_for: Duration = timedelta(minutes=10)

    def today(self) -> str:
        return datetime.now(ZoneInfo(self.timezone)).date().isoformat()


class AlertSettings(_Section):
    urls: list[str] = Field(default=[], repr=False)
    webhook: str | None = Field(default=None, repr=False)
    report_url: str | None = None


class Settings(_Section):
    crawls: str = "crawls"
    warehouse: str = "warehouse"
    memory_limit: Annotated[str, AfterValidator(_memory_size)] = "4GB"
    executor: Literal["local", "celery"] = "local"
    schedule: ScheduleSettings = Field(default_factory=ScheduleSettings)
    alerts: AlertSettings = Field(default_factory=AlertSettings)
    sites: dict[Annotated[str, AfterValidator(check_site_name)], SiteSettings] = {}

    def site(self, name: str) -> SiteSettings:
        return self.sites.get(name) or SiteSettings()


def validate[Section: _Section](section: type[Section], values: dict[str, Any], origin: str) -> Section:
    """Validates the values. The error names each wrong key but never its value, since some values are secrets."""
    try:
        return section.model_validate(values)
    except ValidationError as error:
        faults = (
            f"`{'.'.join(str(part) for part in fault['loc'] if part != '[key]')}`: "
            + ("unknown setting" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, "))
            for fault in error.errors()
        )
        raise PipelineError(f"{origin}: {'; '.join(faults)}.") from None


def load_settings(folder: Path) -> Settings:
    path = folder / SETTINGS_FILE
    if not path.exists():
        return Settings()
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise PipelineError(f"{path}: {error}.") from None
    return validate(Settings, values, str(path))
