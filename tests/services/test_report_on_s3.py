import pytest

from tests.support import response, small_site

pytestmark = pytest.mark.services


def test_report_history_and_status_with_a_warehouse_on_s3(project, bucket, tmp_path):
    project.settings(f'warehouse = "{bucket.url}/warehouse"')
    project.crawl("2026-03-01", small_site())
    project.crawl("2026-03-02", small_site(p1=response("/p1", status=500)))
    assert project.cli("report", "--out", tmp_path / "copy.html").code == 0
    assert "Became an error" in (tmp_path / "copy.html").read_text()
    history = project.rows("select day, status from history where url like '%/p1' order by day")
    assert history == [("2026-03-01", 200), ("2026-03-02", 500)]
    assert project.cli("query", "--out", f"{bucket.url}/out.csv", "select status_now from diff").code == 0
    assert bucket.get("out.csv") == b"status_now\n500\n"
    assert "2026-03-02  done" in project.cli("status").out
