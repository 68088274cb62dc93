"""Properties of findings and incidents, on random stories of a small site."""

import re
import shutil
import tempfile
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st

import crawl_pipeline
from crawl_pipeline.assets.publishing import materialize
from crawl_pipeline.warehouse.project import Project
from tests.support import HOST, Folder, html, redirect, request, response
from tests.test_incidents import NOINDEX, day, play, shop

PATHS = [f"/{folder}/{number}" for folder in "abc" for number in range(8)]
STATES = {
    "well": response,
    "retitled": lambda path: response(path, html("Other")),
    "noindex": lambda path: response(path, html(head=NOINDEX)),
    "canonical": lambda path: response(path, html(head='<link rel="canonical" href="/">')),
    "500": lambda path: response(path, status=500),
    "404": lambda path: response(path, status=404),
    "loop": lambda path: redirect(path, path),
}
GAPS = {
    "uncrawled": lambda _: None,
    "failed": request,
    "403": lambda path: response(path, status=403),
    "503": lambda path: response(path, status=503),
    "unreadable": lambda path: response(path, b"\x01", headers={"Content-Encoding": "br"}),
    "maintenance": lambda path: redirect(path, f"{path}/wait", 302),
}
# A day is a list of faults, each of which puts the paths that start with something into some state.
faults = st.tuples(st.sampled_from(["/", "/a/", "/b/", "/c/", *PATHS[::5]]), st.sampled_from([*STATES, *GAPS]))
days = st.lists(faults, min_size=1, max_size=3)
SMALL_SITE = "[sites.example]\ncritical_pages = 5\n"


def crawl(states):
    records = ((STATES | GAPS)[states.get(path, "well")](path) for path in PATHS)
    return [response("/", html("Home", PATHS)), *filter(None, records)]


def states_of(day_faults):
    return {path: state for prefix, state in day_faults for path in PATHS if path.startswith(prefix)}


def rows(project, number, *queries):
    connection = crawl_pipeline.connect(project=project.path, day=day(number))
    return [sorted(connection.sql(query).fetchall(), key=repr) for query in queries]


@settings(max_examples=4)
@example([[("/a/", "noindex")]] * 3, [1, 3, 4, 2])
@given(st.lists(days, min_size=3, max_size=3), st.permutations([1, 2, 3, 4]).filter(lambda order: order[0] > 2))
def test_any_order_of_building_the_days_gives_the_same_incidents(story, order):
    crawls = [crawl({}), *(crawl(states_of(each)) for each in story)]
    with tempfile.TemporaryDirectory() as folder:
        daily, shuffled = Folder(Path(folder, "daily")), Folder(Path(folder, "shuffled"))
        for project in (daily, shuffled):
            project.settings(SMALL_SITE)
        play(daily, *crawls)
        for number in order:
            play(shuffled, crawls[number - 1], first=number)
        shuffled.build(asset="incidents")
        for number in (2, 3, 4):
            views = ("from incidents", "from incident_pages", "from changes")
            assert rows(shuffled, number, *views) == rows(daily, number, *views)
            # Each finding for the worse is in exactly one incident.
            homes = """
                select count(id) from findings left join (from members where healed is null) using (url, kind)
                where direction = 'worse' group by url, kind
            """
            assert set(rows(daily, number, homes)[0]) <= {(1,)}


def of_every_path(choices):
    return st.lists(st.sampled_from(choices), min_size=len(PATHS), max_size=len(PATHS)).map(
        lambda chosen: dict(zip(PATHS, chosen, strict=True))
    )


@settings(max_examples=6)
@given(
    of_every_path(["well", "retitled", "noindex", "canonical"]),
    st.lists(of_every_path([*GAPS]), min_size=1, max_size=2),
    of_every_path([*STATES]),
)
def test_a_gap_in_a_pages_story_never_hides_its_change(first, gaps, last):
    news = """
        select url, kind, value_before, value_now from findings
        where kind not in ('recovered', 'page_returned', 'broken_link', 'redirect_removed')
    """
    # An error page's other fields are not compared, and that a page is back is a change of its own.
    changes = f"""
        select url, field, value_before, value_now, day_before::varchar from changes
        where field != 'status' and url in (select url from pages) and url != '{HOST}/'
    """
    with tempfile.TemporaryDirectory() as folder:
        direct, gapped = Folder(Path(folder, "direct")), Folder(Path(folder, "gapped"))
        play(direct, crawl(first), crawl(last))
        play(gapped, crawl(first), *map(crawl, gaps), crawl(last))

        def comparable(found):
            """Of a loop only the kind counts, since its old value is the redirect that it replaced."""
            return [[row[:2] if row[1] == "redirect_loop" else row for row in each] for each in found]

        assert comparable(rows(gapped, len(gaps) + 2, news, changes)) == comparable(rows(direct, 2, news, changes))


@settings(max_examples=6)
@given(
    st.lists(days, min_size=2, max_size=2),
    st.sampled_from([None, "became_noindex", "became_error", "not_crawled"]),
    st.sampled_from(["/a/", "/[bc]/[0-3]", "/"]),
)
def test_a_mute_hides_only_what_it_names(story, kind, pattern):
    damage = "select url, members.kind, is_root, state from members join incidents using (id) where healed is null"
    with tempfile.TemporaryDirectory() as folder:
        project = Folder(folder)
        play(project, crawl({}), *(crawl(states_of(each)) for each in story))
        (unmuted,) = rows(project, 3, damage)
        project.settings(f"[[sites.example.mute]]\nurl = '{pattern}'\n" + (f"kind = '{kind}'" if kind else ""))
        project.build(asset="incidents")
        (muted,) = rows(project, 3, damage)
    assert {row[0] for row in muted} == {row[0] for row in unmuted}
    for url, found, is_root, state in muted:
        fits = bool(re.search(pattern, url))
        assert fits or state != "muted"
        assert not is_root or (state == "muted") == (fits and kind in (None, found))


def test_a_late_or_replaced_day_redoes_only_the_days_whose_incidents_it_changes(project):
    for number, records in (
        (1, shop()),
        (3, shop()),
        (4, shop(["/product/"])),
        *((n, shop(["/product/"])) for n in (5, 7, 8, 9)),
    ):
        play(project, records, first=number)

    def redone(number, records):
        before = project.stamps()
        shutil.rmtree(project.day(day(number)))
        project.crawl(day(number), records)
        for each in range(1, 10):
            materialize(Project.open(project.path), "example", day(each), "incidents")
        changed = {name for name, _ in project.stamps().items() - before.items()}
        return [int(name.split("/")[2][-2:]) for name in sorted(changed) if name.endswith("/incidents.parquet")]

    assert redone(2, shop()) == [2, 3]
    assert redone(6, shop(["/product/"])) == [6, 7]
    assert redone(3, shop(["/product/"])) == [3, 4, 5, 6, 7, 8, 9]
    assert project.rows("select opened from incidents") == [(day(3),)]
