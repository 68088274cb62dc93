"""Crawls that need a server: real wget against a site on loopback, and crawls kept on S3."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from crawl_pipeline.model.settings import ScheduleSettings
from crawl_pipeline.warehouse.storage.s3 import S3
from tests.support import html
from tests.test_crawler import COPY, set_crawler

pytestmark = pytest.mark.services


@contextmanager
def website(folder, files):
    """Yields its address, and the paths that it was asked for."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_two_commands_lead_from_an_address_to_a_snapshot(project, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with website(tmp_path / "other", {"docs/index.html": html()}) as (other, asked_of_other):
        links = ["a.html", "sub", "gone.html", "private.html", "photo.jpg", "/outside.html", f"{other}/docs/"]
        files = {
            "robots.txt": "User-agent: *\nDisallow: /docs/private",
            "docs/index.html": html("Home", links),
            "docs/sub/index.html": html("Sub", ["deep.html"]),
            **dict.fromkeys(["docs/a.html", "docs/sub/deep.html", "docs/private.html", "outside.html"], html()),
        }
        with website(tmp_path / "site", files) as (address, asked):
            assert project.cli("init", f"{address}/docs/").code == 0
            project.run("--crawl")

    statuses = {
        url.removeprefix(address): status for url, status in project.rows("select final_url, status from snapshot")
    }
    assert statuses == {
        "/docs/": 200,
        "/docs/a.html": 200,
        "/docs/sub/": 200,
        "/docs/sub/deep.html": 200,
        "/docs/gone.html": 404,
    }
    assert not asked_of_other and not {"/docs/private.html", "/docs/photo.jpg", "/outside.html"} & set(asked)
    assert sorted(path.name for path in project.path.glob("crawls/**/*") if path.is_file()) == [
        ".crawled",
        "crawl.warc.gz",
    ]


def test_a_crawl_reaches_s3_whole_or_not_at_all(project, bucket, monkeypatch):
    day = f"crawls/example/{ScheduleSettings().today()}"
    set_crawler(project, f'{COPY}; mkdir "$1/more"; gunzip < site.warc.gz > "$1/more/b.warc"', first=bucket.settings)
    upload = S3.upload
    halfway = []

    def upload_one_only(filesystem, path, url, mode):
        if url.endswith("site.warc.gz"):
            halfway.append(project.cli("report"))
            raise OSError("the connection was lost")
        upload(filesystem, path, url, mode)

    with monkeypatch.context() as patch:
        patch.setattr(S3, "upload", upload_one_only)
        assert "the connection was lost" in project.run("--crawl", expect=2).err
    assert "crawl-unfinished" in halfway[0].err
    assert bucket.names("crawls") == bucket.names("warehouse/sites") == []

    assert "11 pages" in project.run("--crawl").out
    assert bucket.names("crawls") == [f"{day}/{name}" for name in (".crawled", "more/b.warc", "site.warc.gz")]


def test_the_first_crawl_follows_a_redirect_to_www(project, monkeypatch):
    class Proxy(BaseHTTPRequestHandler):
        """Answers for every host, so that wget looks up none."""

        def do_GET(self):
            self.send_response(200 if "//www." in self.path else 301)
            self.send_header("Location", self.path.replace("//", "//www.", 1))
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(html(links=["/a", "http://blog.shop.example/"]).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.delenv("no_proxy", raising=False)
        assert project.cli("init", "http://shop.example/").code == 0
        project.run("--crawl")
        server.shutdown()
    assert project.rows("select url from pages order by 1") == [
        ("http://www.shop.example/",),
        ("http://www.shop.example/a",),
    ]
