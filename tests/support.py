"""Small crawls to test with, and the command line as a function."""

import gzip
import hashlib
import io
import itertools
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from datetime import timedelta
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple
from unittest import mock

from crawl_pipeline.assets.pages import replacement
from crawl_pipeline.assets.publishing import materialize
from crawl_pipeline.assets.registry import ASSETS
from crawl_pipeline.cli import main
from crawl_pipeline.warehouse.project import Project
from crawl_pipeline.warehouse.site import Site

HOST = "https://example.com"
_record_numbers = itertools.count()


class Result(NamedTuple):
    code: int
    out: str
    err: str


def cli(*arguments, env=None):
    """Run crawl-pipeline in this process. A traceback fails the test."""
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    argv = ["crawl-pipeline", *map(str, arguments)]
    code = 0
    with mock.patch.object(sys, "argv", argv), mock.patch.dict(os.environ, env or {}):
        try:
            with redirect_stdout(out), redirect_stderr(err):
                main()
        except SystemExit as stop:
            code = stop.code
    result = Result(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
    assert "Stack Trace" not in result.err, result.err
    return result


def builder(asset):
    return resolve_name(ASSETS[asset].build)


def replace_builder(monkeypatch, asset, build):
    monkeypatch.setattr(ASSETS[asset].build.replace(":", "."), build)


def days_later(days):
    return mock.patch.object(replacement, "today", return_value=replacement.today() + timedelta(days))


def html(title="Page", links=(), head="", body=""):
    anchors = "".join(f'<a href="{href}">to {href}</a>' for href in links)
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body><p>{body}{anchors}</body></html>"


def record(kind, url, block, date="2026-03-01T00:00:00Z", headers=None):
    fields = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<urn:test:{next(_record_numbers)}>",
        "WARC-Date": date,
        "WARC-Target-URI": HOST + url if url.startswith("/") else url,
        **(headers or {}),
        "Content-Length": len(block),
    }
    return _head("WARC/1.1", fields) + block + b"\r\n\r\n"


def response(url, body=None, status=200, headers=None, kind="response", **more):
    """A response record; with kind="revisit", one that leaves out `body` and refers to it by digest."""
    body = html() if body is None else body
    body = body.encode() if isinstance(body, str) else body
    head = _head(f"HTTP/1.1 {status} Reason", {"Content-Type": "text/html", **(headers or {})})
    digest = {"WARC-Payload-Digest": f"sha1:{hashlib.sha1(body).hexdigest()}"}
    return record(kind, url, head + (body if kind == "response" else b""), headers=digest, **more)


def redirect(url, target, status=301):
    return response(url, "", status, {"Location": target})


def request(url, method="GET", headers=None):
    return record("request", url, _head(f"{method} / HTTP/1.1", headers or {}))


def write_warc(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(gzip.compress(each, mtime=0) if path.suffix == ".gz" else each for each in records))
    return path


def small_site(**pages):
    """The records of a home page and of /p0 ... /p9. A keyword replaces that page's record; None drops it."""
    records = {f"p{number}": response(f"/p{number}", html(f"Page {number}", ["/"])) for number in range(10)} | pages
    home = response("/", html("Home", [f"/{name}" for name in records]))
    return [home, *filter(None, records.values())]


def _head(first_line, fields):
    return "\r\n".join([first_line, *(f"{name}: {value}" for name, value in fields.items()), "", ""]).encode()


class Folder:
    """A user's project folder."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.warehouse = self.path / "warehouse"

    def day(self, day, site="example"):
        folder = self.path / "crawls" / site / day
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def crawl(self, day, records, name="crawl.warc.gz", site="example"):
        return write_warc(self.day(day, site) / name, records)

    def settings(self, toml):
        (self.path / "crawl-pipeline.toml").write_text(toml)

    def published(self, day, site="example"):
        return self.warehouse / "sites" / site / day

    def manifest(self, day, site="example"):
        return json.loads((self.published(day, site) / "chunks.json").read_text())

    def cli(self, *arguments, env=None):
        return cli(*arguments, "--project", self.path, env=env)

    def run(self, *arguments, expect=0):
        result = self.cli("run", *arguments)
        assert result.code == expect, result
        return result

    def build(self, *days, asset="diff", site="example"):
        """Like `run`, but without Dagster, which is quicker. Returns the last day's status."""
        project = Project.open(self.path)
        for day in days or Site(project, site).days():
            materialize(project, site, day, "pagerank")
            status = materialize(project, site, day, asset)
        return status

    def query(self, sql, *arguments):
        result = self.cli("query", "--format", "json", *arguments, sql)
        assert result.code == 0, result
        return json.loads(result.out)

    def rows(self, sql, *arguments):
        """The result as tuples, with the test host left out of its URLs."""
        return [tuple(map(_short, row.values())) for row in self.query(sql, *arguments)]

    def stamps(self):
        """Changes whenever a file in the warehouse is written."""
        files = (path for path in self.warehouse.rglob("*") if path.is_file())
        return {str(path.relative_to(self.warehouse)): (path.stat().st_ino, path.stat().st_mtime_ns) for path in files}


def _short(value):
    return value.replace(HOST, "") if isinstance(value, str) else value
