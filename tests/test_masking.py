"""Secrets in crawled URLs stay in the tables, and reach neither an alert nor the report."""

import json
import time
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawl_pipeline.alerts.alert import Alert
from crawl_pipeline.alerts.messages import message_about
from crawl_pipeline.model.wording import masked
from crawl_pipeline.warehouse.records import fingerprint
from tests.receivers import Webhook
from tests.support import HOST, html, redirect, response
from tests.test_alerts import FIRST, SECOND, configure, crawl_and_build, tick

TOKEN = "Zq9xT0ken4567abcd"


@pytest.mark.parametrize(
    "url",
    [
        "/a?access_token=$&page=2",
        "/a?page=2&apiKey=$#top",
        "/a?X-Amz-Signature=$&X-Amz-Expires=60&X-Amz-Credential=$",
        "/a;jsessionid=$?page=2",
        "/a?PHPSESSID=$&user%5Bpassword%5D=$&sig=$",
        "/a#id_token=$&state=open",
        "/a?page=1&amp;client_secret=$",
        "/a?key=$&code=$",
        "/login?next=/a?token=$&page=2",
        "/login?next=https%3A%2F%2Fexample.com%2Fa%3Ftoken%3D$%26page%3D2&lang=de",
        "/login?next=%252Fa%253Fp%253D1%2526api_key%253D$%2526page%253D2",
        "/a?token=$ -> https://user:$@example.com/b?token=$, as in /c?token=$. A rule helps.",
    ],
)
def test_only_the_secret_is_masked(url):
    assert masked(HOST + url.replace("$", TOKEN)) == HOST + url.replace("$", "***")


@pytest.mark.parametrize(
    "url", ["/a?author=ann&keyword=tent&design=2&key=colour&code=US&session=spring", "/token/a?q=token&token=", "/@a:b"]
)
def test_ordinary_parameters_stay(url):
    assert masked(HOST + url) == HOST + url


@given(st.text(min_size=1), st.integers(0, 3))
def test_any_value_is_masked_whole_at_any_depth_and_once(value, depth):
    def nested(secret):
        url = f"{HOST}/?a=1&password={secret}&b=2"
        for _ in range(depth):
            url = f"{HOST}/?next={quote(url, safe='*')}&c=3"
        return url

    assert masked(nested(quote(value, safe=""))) == masked(nested("***")) == nested("***")


def test_a_long_url_of_doubtful_names_is_quick():
    started = time.process_time()
    masked("?key=" * 20_000)
    assert time.process_time() - started < 5


def test_every_part_of_an_alert_is_masked():
    page = {"severity": "critical", "kind": "blocked", "label": "Blocked", "url": f"/?token={TOKEN}", "detail": ""}
    incident = {"id": "1a", "event": "opened", "summary": f"{page['url']} became noindex."}
    alert = Alert("example", FIRST, {"size_ratio": f"as in {page['url']}"}, [page], incidents=[incident])
    message = message_about([alert], "warehouse")
    assert alert.subjects == {"size_ratio", "opened 1a"}
    assert message.idempotency_key == fingerprint(["warehouse", "example", FIRST, sorted(alert.subjects)])
    assert TOKEN not in repr(message)


def test_tokens_reach_the_tables_and_nobody_else(project):
    twins = [f"/a?page=2&access_token={TOKEN}{number}" for number in (1, 2)]
    moved, folder = f"/old?sig={TOKEN}", f"/f;jsessionid={TOKEN}/x"

    def crawl(status, ending):
        canonical = f'<link rel="canonical" href="/c?token={TOKEN}{ending}&v={ending}">'
        pages = [response(url, html("Twin", ["/"]), status) for url in (*twins, folder)]
        home = response("/", html("Home", [*twins, moved, folder, "/c"]))
        return [home, *pages, response("/c", html("C", head=canonical)), redirect(moved, twins[status == 200])]

    with Webhook() as hook:
        configure(project, hook)
        crawl_and_build(project, FIRST, crawl(200, "a"))
        crawl_and_build(project, SECOND, crawl(500, "b"))
        tick(project)
        tick(project)
    (message,) = hook.delivered
    pages = [page["url"] for page in message["alerts"][0]["pages"] if page["kind"] == "became_error"]
    assert pages.count(f"{HOST}/a?page=2&access_token=***") == 2
    reports = [(project.published(day) / "report.html").read_text() for day in (FIRST, SECOND)]
    assert all("/a?page=2&amp;access_token=***" in report for report in reports)
    assert TOKEN.lower() not in "".join([json.dumps(message), *reports]).lower()
    assert set(twins) <= {url for (url,) in project.rows("select url from fetches")}
