"""A chunk that cannot be made again is never dropped unasked, and `verify`'s advice for it works."""

import re
import shlex
import shutil

import pytest

from tests.support import html, response

ONE, TWO = "2026-03-01", "2026-03-02"
BODY = html("Original", ["/x"])
TITLE = "select title from pages where url like '%/a'"


def chunk_file(project, day, name):
    (chunk,) = (chunk for chunk in project.manifest(day)["chunks"] if chunk["name"] == "crawl.warc.gz")
    return project.warehouse / "chunks" / chunk["version"] / name


def damage(path):
    content = path.read_bytes()
    path.write_bytes(content[:20] + bytes([content[20] ^ 1]) + content[21:])


def follow_advice(project):
    (advice,) = set(re.findall(r"crawl-pipeline (forget .*)\.$", project.cli("verify").out, re.MULTILINE))
    result = project.cli(*shlex.split(advice))
    assert result.code == 0, result
    project.build(asset="pages")
    assert project.cli("verify").code == 0
    return result.out


@pytest.fixture
def lent(project):
    project.crawl(ONE, [response("/a", BODY)])
    project.crawl(TWO, [response("/a", BODY, kind="revisit")])
    project.build(asset="pages")
    return project


@pytest.mark.parametrize("name", ["pages.parquet", "links.parquet"])
def test_a_lost_lender_fails_the_day_that_borrowed_from_it_until_it_is_back(lent, name):
    file = chunk_file(lent, ONE, name)
    shutil.rmtree(lent.day(ONE))
    assert lent.cli("forget", "--day", ONE).code == 0
    lent.run()
    file.rename(lent.path / "backup")
    assert "is missing" in lent.cli("status").out
    assert f"{file} is missing" in lent.run(expect=2).err
    lent.crawl(TWO, [response("/late")], "late.warc")
    assert f"{file} is missing" in lent.run(expect=2).err
    assert lent.rows(TITLE) == [("Original",)]

    (lent.path / "backup").rename(file)
    lent.run()
    assert lent.rows(TITLE) == [("Original",)]


@pytest.mark.parametrize("lose", [damage, lambda path: path.unlink()], ids=["damaged", "missing"])
@pytest.mark.parametrize("lender", ["is its day", "is part of its day", "is written over", "outlived its day"])
@pytest.mark.parametrize("carry_forward", ["false", "true"])
def test_the_advice_for_a_lost_lender_works(project, lender, lose, carry_forward):
    project.settings(f"[sites.example]\ncarry_forward = {carry_forward}")
    raw = project.crawl(ONE, [response("/a", BODY)])
    if lender == "is part of its day":
        project.crawl(ONE, [response("/other")], "other.warc")
    project.crawl(TWO, [response("/a", BODY, kind="revisit")], "second.warc")
    project.build(asset="pages")
    file = chunk_file(project, ONE, "pages.parquet")
    raw.unlink()
    if lender == "is written over":
        project.crawl(ONE, [response("/other")])
    elif lender == "outlived its day":
        assert project.cli("forget", "--day", ONE).code == 0
    project.build(asset="pages")
    lose(file)

    assert ("the whole day" in project.cli("verify").out) == (lender == "is its day")
    follow_advice(project)
    assert project.rows(TITLE) == [(None,)]
    if lender in ("is part of its day", "is written over"):
        assert project.rows("select url from pages", "--day", ONE) == [("/other",)]


def test_forgetting_a_lost_chunk_spares_the_sound_file_that_took_its_name(lent):
    file = chunk_file(lent, ONE, "links.parquet")
    raw = lent.crawl(ONE, [response("/other")])
    lent.build(asset="pages")
    raw.unlink()
    file.unlink()
    follow_advice(lent)
    assert lent.rows("select url from pages", "--day", ONE) == [("/other",)]


def test_a_lost_lender_whose_crawl_is_there_is_made_again(lent):
    chunk_file(lent, ONE, "pages.parquet").unlink()
    assert "forget" not in lent.cli("verify").out
    assert "still there" in lent.cli("forget", "--day", ONE, "--file", "crawl.warc.gz").err
    lent.run()
    assert lent.rows(TITLE) == [("Original",)]


def test_a_lost_chunk_does_not_hold_up_the_file_that_is_written_over_it(lent):
    chunk_file(lent, TWO, "pages.parquet").unlink()
    lent.crawl(TWO, [response("/a", BODY, kind="revisit"), response("/b")])
    lent.build(asset="pages")
    assert lent.rows(TITLE) == [("Original",)]
