"""What a day borrows or carries stays as it is, whatever becomes of the earlier days."""

import shutil

import pytest

from tests.support import days_later, html, response

ONE, TWO, THREE, FOUR = "2026-03-01", "2026-03-02", "2026-03-03", "2026-03-04"
CARRY = "[sites.example]\ncarry_forward = true\n"
BODY = html("Original", ["/x"])


def urls(project, *arguments):
    return {url for (url,) in project.rows("select url_canonical from pages", *arguments)}


def forget_and_gc(project, *arguments):
    result = project.cli("forget", *arguments)
    with days_later(31):
        assert project.cli("gc").code == 0
    return result


def drop_day(project, day):
    shutil.rmtree(project.day(day))
    assert forget_and_gc(project, "--day", day).code == 0
    project.build(asset="pages")


def crawl(project, day, name, *pages):
    return project.crawl(day, [response(url) for url in pages or [f"/{name}"]], f"{name}.warc")


@pytest.mark.parametrize("what", [(), ("--file", "a.warc")], ids=["day", "file"])
@pytest.mark.parametrize("later_day", ["stale", "failed", "published, then failed"])
def test_a_day_that_is_not_up_to_date_keeps_what_it_borrows(project, later_day, what):
    lender = project.crawl(ONE, [response("/a", BODY)], "a.warc")
    crawl(project, ONE, "b")
    if later_day != "failed":
        crawl(project, TWO, "c")
    project.build(asset="pages")
    lender.unlink()
    revisit = response("/a", BODY, kind="revisit")
    project.crawl(TWO, [revisit if later_day == "stale" else revisit[:-9]], "again.warc")
    shutil.rmtree(project.day(ONE))

    result = forget_and_gc(project, "--day", ONE, *what)
    if later_day != "stale":
        project.crawl(TWO, [revisit], "again.warc")
        assert forget_and_gc(project, "--day", ONE, *what).code == 0
        assert result.code == 2 and f"{TWO} may need" in result.err and "again.warc" in result.err
    project.build(asset="pages")
    assert project.rows("select title from pages where url like '%/a'") == [("Original",)]
    assert ("/a",) not in project.rows("select url from fetches where chunk_name = 'a.warc'")


@pytest.mark.parametrize("later_day", ["stale", "failed"])
def test_a_day_that_is_not_up_to_date_keeps_what_it_carries(project, later_day):
    project.settings(CARRY)
    crawl(project, ONE, "a"), crawl(project, TWO, "b")
    project.build(asset="pages")
    crawl(project, ONE, "late")
    project.build(ONE, asset="pages")
    shutil.rmtree(project.day(ONE))
    if later_day == "failed":
        (project.day(TWO) / "bad.warc").touch()
        refused = forget_and_gc(project, "--day", ONE)
        (project.day(TWO) / "bad.warc").unlink()
        project.build(asset="pages")
        assert urls(project) == {"/a", "/b", "/late"} and refused.code == 2
    drop_day(project, ONE)
    assert urls(project) == {"/a", "/b", "/late"}


def test_a_failed_day_does_not_hold_up_forgetting_what_it_cannot_need(project):
    (project.day(ONE) / "pages.csv").write_text("url,status\nhttps://example.com/,200")
    (project.day(TWO) / "pages.csv").touch()
    project.build(asset="pages")
    drop_day(project, ONE)


def test_a_day_whose_manifest_is_damaged_can_be_forgotten(project):
    project.settings(CARRY)
    crawl(project, ONE, "a"), crawl(project, TWO, "b")
    project.build(asset="pages")
    (project.published(ONE) / "chunks.json").write_text("{")
    drop_day(project, ONE)
    assert urls(project) == {"/a", "/b"}


def test_a_removal_outlives_the_day_that_made_it(project):
    project.settings(CARRY)
    for day, name in ((ONE, "a"), (TWO, "b"), (THREE, "c"), (FOUR, "d")):
        crawl(project, day, name)
    (project.day(TWO) / "a.warc.removed").touch()
    project.build(asset="pages")
    for day in (TWO, THREE):
        drop_day(project, day)
        assert urls(project) == {"/b", "/c", "/d"}
    crawl(project, FOUR, "a", "/again")
    project.build(asset="pages")
    assert urls(project) == {"/again", "/b", "/c", "/d"}


@pytest.fixture
def replaced(project):
    """The second day's crawl.warc hid the first day's, and was then replaced under another name."""
    project.settings(CARRY)
    crawl(project, ONE, "crawl", "/", "/old")
    file = crawl(project, TWO, "crawl", "/", "/p", "/q")
    crawl(project, THREE, "c")
    project.build(asset="pages")
    file.unlink()
    crawl(project, TWO, "again", "/", "/p")
    project.build(asset="pages")
    return project


def test_replacing_a_file_under_another_name_uncovers_no_earlier_one(replaced):
    assert urls(replaced, "--day", TWO) == {"/", "/p"}
    drop_day(replaced, TWO)
    assert urls(replaced) == {"/", "/p", "/c"}


def test_such_a_file_is_restored_under_its_own_name(replaced):
    assert "Restored crawl.warc to" in replaced.cli("restore", "--day", TWO).out
    replaced.build(asset="pages")
    assert urls(replaced) == {"/", "/p", "/q", "/c"}


@pytest.fixture
def rewritten(project):
    """The second day carries a file of the first, which it read again under a new rule."""
    project.settings(CARRY)
    crawl(project, ONE, "a", "/a?sid=1")
    project.build(asset="pages")
    project.settings(CARRY + "rewrite = [['\\?sid=\\d', '']]")
    crawl(project, TWO, "b")
    project.build(asset="pages")
    assert urls(project) == {"/a", "/b"}
    return project


def test_a_deleted_file_is_carried_as_it_was_last_read(rewritten, monkeypatch):
    shutil.rmtree(rewritten.day(ONE))
    crawl(rewritten, TWO, "late"), crawl(rewritten, THREE, "c")
    monkeypatch.setattr("crawl_pipeline.extract.shaping.EXTRACTOR_VERSION", 99)
    rewritten.build(asset="pages")
    assert urls(rewritten, "--day", ONE) == {"/a?sid=1"}
    assert urls(rewritten, "--day", TWO) == {"/a", "/b", "/late"}
    drop_day(rewritten, ONE)
    assert urls(rewritten) == {"/a", "/b", "/late", "/c"}


def test_an_earlier_reading_does_not_stand_in_for_other_content(rewritten):
    file = crawl(rewritten, ONE, "a", "/corrected")
    rewritten.build(ONE, asset="pages")
    file.unlink()
    rewritten.build(asset="pages")
    assert urls(rewritten) == {"/corrected", "/b"}
