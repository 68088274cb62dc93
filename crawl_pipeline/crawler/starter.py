"""The settings file that `init` writes: one site, crawled politely with wget."""

import json
import re
from pathlib import Path

import ada_url

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.model.settings import SETTINGS_FILE

_NOT_PAGES = "avif,gif,ico,jpeg,jpg,png,svg,webp,mov,mp3,mp4,webm,dmg,exe,gz,iso,zip"
_SETTINGS = """\
# While `crawl-pipeline ui` is up, every site is crawled and built each day at this time.
[schedule]
time = "06:00"
timezone = "UTC"

# Where to tell of failures and critical changes. Try it with `crawl-pipeline alerts test`.
# [alerts]
# urls = ["slack://TOKEN_A/TOKEN_B/TOKEN_C"]

[sites.{site}]
expect_every = "1d"
# wget obeys robots.txt. Crawls made with different arguments are not compared, so settle these early.
crawl = [
{arguments}
]
crawl_timeout = "6h"
# wget exits with 6 or 8 when any page gave an HTTP error, which is a finding and no fault of the crawl.
crawl_exit_codes = [0, 6, 8]
"""


def write_starter(folder: Path, address: str) -> str:
    """Writes the settings file, and returns the site's name."""
    url = _start_url(address)
    site = re.sub(r"[^\w.-]+", "-", url.host.removeprefix("www.")).strip("-.")
    arguments = "\n".join(f"    {json.dumps(argument)}," for argument in _wget_arguments(url))
    path = folder / SETTINGS_FILE
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(_SETTINGS.format(site=json.dumps(site), arguments=arguments))
    except FileExistsError:
        raise PipelineError(
            f"{path} exists already. Add the site to it, or name a new folder with --project."
        ) from None
    return site


def _start_url(address: str) -> ada_url.URL:
    address = address.strip()
    fault = PipelineError("This is not a web address. Write it like https://example.com/.")
    try:
        url = ada_url.URL(address if "://" in address else f"https://{address}")
    except ValueError:
        raise fault from None
    if url.protocol not in ("http:", "https:") or not re.search(r"\w", url.hostname):
        raise fault
    if url.username or url.password:
        raise PipelineError("Leave the user and password out of the address. wget reads them from ~/.netrc.")
    url.hash = ""
    return url


def _wget_arguments(url: ada_url.URL) -> list[str]:
    # By itself wget stays on the very host that it was given, and so stops at a redirect to or from www.
    start = url.host.removeprefix("www.") + url.pathname.rpartition("/")[0] + "/"
    literal = re.sub(r"[.\[()*+?{|^$\\]", r"\\\g<0>", start)
    return [
        "wget",
        "--recursive",
        "--level=inf",
        "--span-hosts",
        rf"--accept-regex=^https?://(www\.)?{literal}",
        "--follow-tags=a,area,meta",
        f"--reject={_NOT_PAGES}",
        "--wait=0.5",
        "--tries=3",
        "--timeout=30",
        "--user-agent=crawl-pipeline (wget)",
        "--no-hsts",
        "--no-verbose",
        "--warc-file={out}/crawl",
        "--no-warc-keep-log",
        "--directory-prefix={out}/.downloads",
        "--no-directories",
        "--delete-after",
        url.href.replace("{", "%7B"),  # A URL must not be taken for the {out} placeholder.
    ]
