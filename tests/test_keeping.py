"""Published data that cannot be rebuilt goes only when someone says so."""

import json
import shutil

import pytest

from tests.support import HOST, days_later, html, request, response, small_site

ONE, TWO, THREE = "2026-03-01", "2026-03-02", "2026-03-03"
CARRY = "[sites.example]\ncarry_forward = true"
BODY = html("Original", ["/x"])
LATER = "2026-03-01T12:00:00Z"
EVERY_PAGE = ["/", *(f"/p{number}" for number in range(10))]


def urls(project, *arguments):
    return {url for (url,) in project.rows("select url from pages", *arguments)}


def done(project, *arguments):
    result = project.cli(*arguments)
    assert result.code == 0, result
    return result


def gc(project, days=0):
    with days_later(days):
        return done(project, "gc").out


def fresh_crawl(pages=EVERY_PAGE[:-2]):
    return [response(url, html("Fresh"), date=LATER) for url in pages]


@pytest.fixture
def deleted(project):
    """A published day whose only file is gone."""
    file = project.crawl(ONE, small_site())
    project.build(asset="pages")
    file.unlink()
    return project


@pytest.mark.parametrize(
    ("name", "content", "added"),
    [
        ("few.csv", f"url,status\n{HOST}/extra,200".encode(), {"/extra"}),
        ("all.csv", "\n".join(["url,status", *(f"{HOST}{url},200" for url in EVERY_PAGE)]).encode(), set()),
        ("speed.csv", "\n".join(["url,lcp_ms", *(f"{HOST}{url},900" for url in EVERY_PAGE)]).encode(), set()),
        ("links.csv", "\n".join(["src,dst", *(f"{HOST}{url},{HOST}/" for url in EVERY_PAGE)]).encode(), set()),
        ("codes.csv", "\n".join(["Address,Status Code", *(f"{HOST}{url},200" for url in EVERY_PAGE)]).encode(), set()),
        ("failed.warc", b"".join(map(request, EVERY_PAGE)), set()),
        ("late.warc", b"".join(fresh_crawl(["/", "/p1", "/late"])), {"/late"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_supplement_adds_to_a_day_whose_crawl_is_deleted(deleted, name, content, added):
    (deleted.day(ONE) / name).write_bytes(content)
    deleted.build(asset="pages")
    gc(deleted, 31)
    assert urls(deleted) == {*EVERY_PAGE, *added}
    assert deleted.rows("select title from pages where url like '%/p9'") == [("Page 9",)]


def test_a_fresh_crawl_replaces_the_deleted_one_which_can_be_restored_for_30_days(deleted):
    deleted.crawl(ONE, fresh_crawl(), "again.warc")
    assert "again.warc replaced the earlier crawl.warc.gz" in deleted.run().out
    assert urls(deleted) == set(EVERY_PAGE[:-2])
    assert "chunk" not in gc(deleted, 30)
    assert "replaced" not in deleted.run().out

    assert "crawl.warc.gz" in done(deleted, "restore", "--day", ONE).out
    deleted.build()
    assert urls(deleted) == set(EVERY_PAGE)
    (deleted.day(ONE) / "again.warc").unlink()
    done(deleted, "forget", "--day", ONE, "--file", "again.warc")
    assert deleted.rows("select title from pages where url like '%/p1'") == [("Page 1",)]


def test_a_replaced_crawl_goes_after_30_days(deleted):
    deleted.crawl(ONE, fresh_crawl(), "again.warc")
    deleted.build(asset="pages")
    assert "1 chunk" in gc(deleted, 31)
    with days_later(31):
        assert "no replaced file" in deleted.cli("restore", "--day", ONE).err


def test_a_fresh_crawl_that_arrives_in_parts_replaces_once_most_of_it_is_there(deleted):
    for number, expected in enumerate((EVERY_PAGE, EVERY_PAGE[:8])):
        deleted.crawl(ONE, fresh_crawl(EVERY_PAGE[4 * number : 4 * number + 4]), f"part-{number}.warc")
        deleted.build(asset="pages")
        assert urls(deleted) == set(expected)


def test_a_file_that_was_there_all_along_replaces_nothing(project):
    first = project.crawl(ONE, small_site(), "a.warc")
    project.crawl(ONE, fresh_crawl(), "b.warc")
    project.build(asset="pages")
    first.unlink()
    project.crawl(ONE, [response("/late")], "c.warc")
    assert "still has the deleted a.warc" in project.run().out
    assert urls(project) == {*EVERY_PAGE, "/late"}


def test_a_file_that_is_written_over_can_be_restored_too(deleted):
    deleted.crawl(ONE, [response("/late")])
    deleted.build(asset="pages")
    assert urls(deleted) == {"/late"}
    gc(deleted)
    done(deleted, "restore", "--day", ONE)
    assert urls(deleted) == {*EVERY_PAGE, "/late"}


def test_a_renamed_file_is_neither_kept_nor_replaced(project):
    file = project.crawl(ONE, small_site())
    project.build(asset="pages")
    file.rename(file.with_name("other.warc.gz"))
    project.build(asset="pages")
    manifest = project.manifest(ONE)
    assert ([file["name"] for file in manifest["files"]], manifest["replaced"]) == (["other.warc.gz"], [])


@pytest.mark.parametrize("way", ["by hand", "forget", "forget before the next day is built"])
def test_later_days_keep_what_they_borrowed_from_a_dropped_day(project, way):
    project.crawl(ONE, [response("/a", BODY)])
    project.crawl(TWO, [response("/a", BODY, kind="revisit")])
    project.build(*((ONE,) if "before" in way else (ONE, TWO)))
    shutil.rmtree(project.day(ONE))
    if way == "by hand":
        for folder in ("sites", "state"):
            shutil.rmtree(project.warehouse / folder / "example" / ONE)
    else:
        done(project, "forget", "--site", "example", "--day", ONE)
    gc(project, 31)
    project.crawl(THREE, [response("/a", BODY, kind="revisit")])
    project.build()
    gc(project, 31)
    for day in (TWO, THREE):
        assert project.rows("select title, dst from pages, links", "--day", day) == [("Original", "/x")]
    assert project.rows("select distinct day::varchar from history order by 1") == [(TWO,), (THREE,)]
    done(project, "verify")


def test_a_crawl_that_replaces_its_own_lender_keeps_what_it_borrows(project):
    file = project.crawl(ONE, [response("/a", BODY)])
    project.build(asset="pages")
    file.unlink()
    project.crawl(ONE, [response("/a", BODY, kind="revisit")], "again.warc")
    project.build(asset="pages")
    gc(project, 31)
    project.run("--only", "pages")
    assert project.rows("select chunk_name, title from pages") == [("again.warc", "Original")]


def test_later_days_keep_what_they_carried_from_a_forgotten_day(project):
    project.settings(CARRY)
    for day, name in ((ONE, "a"), (TWO, "b"), (THREE, "c")):
        project.crawl(day, [response(f"/{name}")], f"{name}.warc")
    project.build(asset="pages")
    assert "carried from" in project.cli("forget", "--day", TWO, "--file", "a.warc").err
    shutil.rmtree(project.day(ONE))
    done(project, "forget", "--day", ONE)
    project.build(asset="pages")
    gc(project, 31)
    assert urls(project) == {"/a", "/b", "/c"}

    done(project, "forget", "--day", TWO, "--file", "a.warc")
    project.build(asset="pages")
    assert urls(project) == {"/b", "/c"}


def test_status_shows_a_renamed_day_until_it_is_forgotten(project):
    project.crawl(ONE, small_site())
    project.build(asset="report")
    project.day(ONE).rename(project.day(TWO))
    project.build(asset="report")
    assert f"no raw files, only their chunks: {ONE} (crawl.warc.gz)\n" in done(project, "status").out
    statuses = json.loads(done(project, "status", "--format", "json").out)
    assert [status["deleted"] for status in statuses] == [["crawl.warc.gz"], []]

    done(project, "forget", "--day", ONE)
    assert "first crawl" in project.run().out
    assert ONE not in done(project, "status").out


def test_forget_refuses_what_it_cannot_do_and_changes_nothing(project):
    file = project.crawl(ONE, small_site())
    project.build(asset="pages")
    before = project.stamps()

    def refusal(*arguments):
        result = project.cli("forget", *arguments)
        assert result.code == 2 and project.stamps() == before
        return result.err

    assert "holds nothing" in refusal("--day", TWO)
    assert "not a date" in refusal("--day", "..")
    assert "Move it away first" in refusal("--day", ONE, "--file", "crawl.warc.gz")
    assert "It has crawl.warc.gz" in refusal("--day", ONE, "--file", "other.warc")
    file.rename(project.path / file.name)
    assert "leave out --file" in refusal("--day", ONE, "--file", "crawl.warc.gz")
    (project.path / file.name).rename(file)
    assert "still holds files" in done(project, "forget", "--day", ONE).err


def test_a_day_that_lost_its_manifest_is_not_rebuilt_from_a_supplement(project):
    file = project.crawl(ONE, small_site())
    project.crawl(ONE, [response("/late")], "late.warc")
    project.build(asset="snapshot")
    (project.published(ONE) / "chunks.json").unlink()
    file.rename(project.path / file.name)
    assert "chunks.json is missing" in project.run(expect=2).err
    (project.path / file.name).rename(file)
    project.run()
    assert urls(project) == {*EVERY_PAGE, "/late"}


def test_a_later_copy_of_an_earlier_file_outranks_what_came_between(project):
    project.settings(CARRY)
    for day, status in ((ONE, 200), (TWO, 404), (THREE, 200)):
        (project.day(day) / f"{day}.csv").write_text(f"url,status\n{HOST}/a,{status}")
    project.build(asset="pages")
    assert project.rows("select status from fetches") == [(200,)]


@pytest.fixture
def had_ignored_file(project):
    project.crawl(ONE, [response("/a?sid=1")])
    file = project.day(ONE) / "diff.csv"
    file.write_text("url,presence,status_now,status_before\n")
    project.build(asset="pages")
    file.unlink()
    return project


def test_a_deleted_ignored_file_does_not_hold_back_a_rewrite(had_ignored_file):
    had_ignored_file.settings("[sites.example]\nrewrite = [['\\?sid=1', '']]")
    had_ignored_file.run("--rescope")
    assert had_ignored_file.rows("select final_url from snapshot") == [("/a",)]


def test_a_day_needs_nothing_of_a_deleted_ignored_file(had_ignored_file):
    shutil.rmtree(had_ignored_file.warehouse / "verdicts")
    had_ignored_file.run("--only", "pages")
    (had_ignored_file.day(ONE) / "crawl.warc.gz").unlink()
    assert "leave out --file" in had_ignored_file.cli("forget", "--day", ONE, "--file", "crawl.warc.gz").err
