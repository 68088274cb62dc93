"""The outbox and its claims, in a warehouse on S3."""

import subprocess
import sys

import pytest

from crawl_pipeline.alerts import notify
from crawl_pipeline.assets.publishing import materialize
from crawl_pipeline.warehouse.project import Project
from tests.receivers import SECRET, Webhook
from tests.support import response, small_site

pytestmark = pytest.mark.services
DRAIN = "from crawl_pipeline import alerts; assert not alerts.notify(alerts.Project.open())"


def test_an_alert_outlives_an_outage_and_three_drainers_send_it_once(project, bucket):
    with Webhook(3, delay=1) as hook:
        project.settings(f'warehouse = "{bucket.url}/warehouse"\n[alerts]\nwebhook = "{hook.url}"')
        project.crawl("2026-03-01", small_site())
        project.crawl("2026-03-02", [response("/", status=500), *small_site()[1:]])
        for day in ("2026-03-01", "2026-03-02"):
            materialize(Project.open(project.path), "example", day, "report")
        assert "HTTP 503" in notify(Project.open(project.path))[0]
        drainers = [subprocess.Popen([sys.executable, "-c", DRAIN], cwd=project.path) for _ in range(3)]
        assert [drainer.wait() for drainer in drainers] == [0, 0, 0]
    assert hook.alerts == [("example", "2026-03-02", ["critical_findings"])]
    assert not any(SECRET.encode() in bucket.get(name) for name in bucket.names("warehouse/alerts"))
