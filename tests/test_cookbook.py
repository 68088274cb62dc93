import pytest

from crawl_pipeline.query.cookbook import examples
from tests.support import HOST, Folder, html, redirect, response

OTHER, THIRD = "https://other.example", "https://third.example"


def crawl(title):
    return [
        response(
            "/", html("Home", ["/a/", "/b", "/old", "/gone", f"{OTHER}/x", "/loop", "/away", "mailto:a@b.example"])
        ),
        response("/a/", html(title, ["/", "/b#part", "/to-gone", f"{OTHER}/x", f"{OTHER}/y"])),
        response("/b", html("Twin", ["/", f"{OTHER}/x", "/it's?a=1"])),
        response("/it's?a=1", html("Twin", ["/"], head='<meta name="robots" content="noindex">')),
        response("/orphan", html("Twin", ["/", "/orphan"])),
        response("/gone", status=404),
        redirect("/old", "/older"),
        redirect("/older", "/b"),
        redirect("/to-gone", "/gone"),
        redirect("/loop", "/loop2"),
        redirect("/loop2", "/loop"),
        redirect("/away", f"{THIRD}/z"),
    ]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Folder(tmp_path_factory.mktemp("cookbook"))
    project.settings("[sites.example]\nrewrite = [['[?]session=.*', '']]")
    for day, title in (("2026-03-01", "One"), ("2026-03-02", "Two"), ("2026-03-03", "Two"), ("2026-03-05", "Three")):
        project.crawl(day, crawl(title))
    assert project.cli("report").code == 0
    return project


def ask(project, *arguments):
    return project.rows(arguments[-1], *arguments[:-1])


# An example's arguments, and the first columns of its whole answer.
ANSWERS = {
    "back_links": (
        [f"{HOST}/b"],
        [("/", "to /b", False, "/b"), ("/", "to /old", False, "/old"), ("/a/", "to /b#part", False, "/b")],
    ),
    "broken_links": (
        [],
        [("/gone", "404", "/"), ("/loop", "redirect loop", "/"), ("/to-gone", "redirects to a 404", "/a/")],
    ),
    "duplicate_titles": ([], [("Twin", 2, "/b"), ("Twin", 2, "/orphan")]),
    "links_through_redirects": (
        [],
        [("/", "/old", "/b", 2), ("/", "/away", f"{THIRD}/z", 1), ("/a/", "/to-gone", "/gone", 1)],
    ),
    "most_wanted_missing_pages": (
        [],
        [
            (f"{OTHER}/x", 3, None),
            ("/gone", 2, 404),
            ("/loop", 1, 301),
            (f"{THIRD}/z", 1, None),
            (f"{OTHER}/y", 1, None),
        ],
    ),
    "orphan_pages": ([], [("/orphan", True, "Twin")]),
    "top_pages": (["rows=2"], [("/",), ("/b",)]),
    "when_did_this_url_change": (
        ["/a/"],
        [("2026-03-05", "title", "Two", "Three"), ("2026-03-02", "title", "One", "Two")],
    ),
    "which_hosts_to_crawl_next": ([], [(OTHER, 2, 4), (THIRD, 1, 1)]),
}


@pytest.mark.parametrize("name", examples())
def test_every_example_gives_its_answer(built, name):
    arguments, expected = ANSWERS[name]
    assert [row[: len(expected[0])] for row in ask(built, name, *arguments)] == expected


@pytest.mark.parametrize(
    "typed",
    [" HTTPS://Example.com:443/a/#top", "example.com/a", "www.example.com/a/", "/a", f"url={HOST}/a/?session=1"],
)
def test_a_url_is_taken_as_people_type_it(built, typed):
    assert ask(built, "back-links", typed) == [("/", "to /a/", False, "/a/")]


def test_a_value_is_bound(built):
    assert [row[0] for row in ask(built, "back_links", f"{HOST}/it's?a=1")] == ["/b"]
    assert ask(built, "back_links", "x' or true --") == []


def test_a_whole_url_is_not_swapped_for_its_twin(built):
    result = built.cli("query", "back_links", "http://example.com/a")
    assert "(0 rows)" in result.out
    assert f"but {HOST}/a/ was" in result.err


def test_the_list_needs_no_project(project):
    lines = project.cli("query", "--list").out.splitlines()
    assert [line.split()[0] for line in lines[::2]] == list(ANSWERS)
    assert {"back_links URL", "top_pages [ROWS]"} < set(lines)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["back_links"], "URL is missing"),
        (["back_links", "/a", "/b"], "'/b' is not expected"),
        (["top_pages", "most=3"], "Write: top_pages [ROWS]"),
        (["top_pages", "ten"], "whole number"),
        (["top_page"], "no example named 'top_page'"),
    ],
)
def test_a_wrong_call_gets_one_message(built, arguments, cause):
    result = built.cli("query", *arguments)
    assert result.code == 2
    assert cause in result.err


def test_a_day_without_links_has_no_orphans_to_name(project):
    (project.day("2026-03-01") / "pages.csv").write_text(f"url,status\n{HOST}/,200\n")
    assert project.cli("report").code == 0
    result = project.cli("query", "orphan_pages")
    assert result.code == 2
    assert "hold no links" in result.err
