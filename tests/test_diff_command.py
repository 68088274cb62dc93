import csv
import json
import math
import statistics
import subprocess
import sys
from collections import defaultdict

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import Folder, cli, html, response, small_site, write_warc

SCHEMA = pa.schema(
    {
        "final_url": pa.string(),
        "status": pa.int32(),
        "indexable": pa.bool_(),
        "canonical_url": pa.string(),
        "lcp_ms": pa.float64(),
        "composite": pa.float64(),
    }
)


def snapshot(path, rows, **footer):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows, SCHEMA.with_metadata(footer)), path)
    return path


def pages(count=10, host="https://a.com", **fields):
    return [{"final_url": f"{host}/{number}", "status": 200, **fields} for number in range(count)]


def diff_rows(tmp_path, before, now, *options):
    result = cli("diff", before, now, "--out", tmp_path / "out.json", *options)
    assert result.code in (0, 1), result
    assert "PASS self_diff_empty" in result.out
    return json.loads((tmp_path / "out.json").read_text())


def test_the_planted_changes_and_none_of_the_noise(tmp_path):
    columns = "'https://a.com/' || n as final_url, true as indexable, 'https://a.com/' || n as canonical_url"
    duckdb.sql(
        f"select {columns}, 200 as status, 900.0 + n % 700 as lcp_ms, 80.0 as composite from range(94800) t(n)"
    ).write_parquet(str(tmp_path / "before.parquet"))
    duckdb.sql(f"""
        select * replace (
            n not between 1500 and 1999 as indexable, if(n between 2000 and 2499, null, canonical_url) as canonical_url
        )
        from (
            select n, {columns}, if(n < 1500, 500, 200) as status,
                900.0 + n % 700 + if(n between 2500 and 2999, 51, n % 101 - 50) as lcp_ms,
                80.0 + if(n between 3000 and 3599, 0.6, (n % 11 - 5) / 10) as composite
            from range(500, 96000) t(n)
        )
    """).write_parquet(str(tmp_path / "now.parquet"))
    rows = diff_rows(tmp_path, tmp_path / "before.parquet", tmp_path / "now.parquet")
    found = defaultdict(set)
    for row in rows:
        found[row["presence"]].add(int(row["url"].rpartition("/")[2]))
    assert len(rows) == 4800
    assert found == {
        "disappeared": set(range(500)),
        "both": set(range(500, 3600)),
        "appeared": set(range(94800, 96000)),
    }


measurement = st.sampled_from([None, math.nan, 10.0, 10.5, 11.0, 60.0, 61.0, 200.0])
row = st.fixed_dictionaries(
    {
        "final_url": st.sampled_from([f"https://a.com/{name}" for name in "abcde"]),
        "status": st.sampled_from([None, 200, 404]),
        "indexable": st.sampled_from([None, True, False]),
        "canonical_url": st.sampled_from([None, "https://a.com/a"]),
        "lcp_ms": measurement,
        "composite": measurement,
    }
)
table = st.lists(row, min_size=1, max_size=9)


def model(before, now):
    """url -> (presence, the flags that are true)"""

    def by_url(rows):
        grouped = defaultdict(list)
        for each in rows:
            grouped[each["final_url"]].append(each)
        return grouped

    def chosen(rows):  # the lowest values win, and NULL is the highest, but no canonical is the lowest
        return min(
            rows,
            key=lambda r: (r["status"] or 999, {False: 0, True: 1, None: 2}[r["indexable"]], r["canonical_url"] or ""),
        )

    def moved(column, old, new, tolerance):
        sides = [
            [r[column] for r in rows if r[column] is not None and not math.isnan(r[column])] for rows in (old, new)
        ]
        if not all(sides):
            return False
        spread = max(max(values) - min(values) for values in sides)
        return abs(statistics.median(sides[0]) - statistics.median(sides[1])) > max(tolerance, spread)

    old, new = by_url(before), by_url(now)
    result = {url: ("appeared" if url in new else "disappeared", set()) for url in old.keys() ^ new.keys()}
    for url in old.keys() & new.keys():
        was, now_is = chosen(old[url]), chosen(new[url])
        flags = {
            column.removesuffix("_url")
            for column in ("status", "indexable", "canonical_url")
            if was[column] != now_is[column]
        }
        flags |= {"lcp"} if moved("lcp_ms", old[url], new[url], 50) else set()
        flags |= {"score"} if moved("composite", old[url], new[url], 0.5) else set()
        if flags:
            result[url] = ("both", flags)
    return result


@settings(max_examples=12)
@given(table, table, st.randoms())
def test_properties(tmp_path_factory, before, now, generator):
    folder = tmp_path_factory.mktemp("property")
    shuffled = generator.sample(now, len(now))
    files = [snapshot(folder / f"{number}.parquet", rows) for number, rows in enumerate((before, now, shuffled))]

    def outline(rows):
        assert all(value is not None for each in rows for name, value in each.items() if name.endswith("_changed"))
        return {
            each["url"]: (
                each["presence"],
                {n.removesuffix("_changed") for n, v in each.items() if n.endswith("_changed") and v},
            )
            for each in rows
        }

    forward = diff_rows(folder, files[0], files[1])
    assert outline(forward) == model(before, now)
    assert diff_rows(folder, files[1], files[2]) == []
    backward = diff_rows(folder, files[2], files[0])
    assert outline(backward) == model(now, before)
    for there, back in zip(forward, backward, strict=True):
        for field in ("status", "idx", "canon", "lcp", "score"):
            assert (there[f"{field}_now"], there[f"{field}_before"]) == (back[f"{field}_before"], back[f"{field}_now"])


@pytest.mark.parametrize("name", ['it\'s "here"', "g[1]", "a*", "site=007", "status=500", "é ?{a,b}"])
def test_odd_paths(tmp_path, name):
    for decoy in ("g1", "ab"):
        snapshot(tmp_path / decoy / f"{decoy}.parquet", pages(3))
    before = snapshot(tmp_path / name / f"{name}.parquet", pages())
    now = snapshot(tmp_path / name / name / "now.parquet", pages(11))
    assert [each["url"] for each in diff_rows(tmp_path / name / "out" / name, before, now.parent)] == [
        "https://a.com/10"
    ]


@pytest.mark.parametrize("name", ["it's [1] *", "site=007"])
def test_odd_project_paths(tmp_path, name):
    project = Folder(tmp_path / name)
    project.crawl("2026-03-01", small_site(), f"{name}.warc", site="site=007")
    project.build(site="site=007")
    assert project.rows("select distinct chunk_name from pages") == [(f"{name}.warc",)]
    assert "site" not in project.query("from snapshot")[0]


def test_arguments_from_the_environment_and_each_output_format(tmp_path):
    environment = {
        "DIFF_PREV": str(snapshot(tmp_path / "a.parquet", pages(lcp_ms=100.0, composite=50.0))),
        "DIFF_CURR": str(snapshot(tmp_path / "b.parquet", pages(lcp_ms=200.0, composite=52.0))),
        "DIFF_OUT": str(tmp_path / "out.csv"),
    }
    failed = cli("diff", env=environment)
    assert (failed.code, "FAIL size_ratio" in failed.out, "records no scope" in failed.err) == (1, True, True)
    assert len(list(csv.DictReader((tmp_path / "out.csv").open()))) == 10
    environment |= {
        "DIFF_LCP_TOLERANCE_MS": "100",
        "DIFF_SCORE_TOLERANCE": "2",
        "DIFF_OUT": str(tmp_path / "o.parquet"),
    }
    passed = cli("diff", "--memory-limit", "500MB", env=environment)
    assert (passed.code, passed.out.count("PASS")) == (0, 2)
    assert pq.read_table(tmp_path / "o.parquet").num_rows == 0


def test_staging_against_production(tmp_path):
    staging = snapshot(
        tmp_path / "s.parquet", pages(host="https://staging.a.com", canonical_url="https://staging.a.com/0")
    )
    production = snapshot(tmp_path / "p.parquet", pages(9, canonical_url="https://a.com/0"))
    rows = diff_rows(tmp_path, production, staging, "--map", r"//staging\.(a)", r"//\1")
    assert [(each["url"], each["reason"]) for each in rows] == [("https://a.com/9", "new")]


def test_scope_in_footers_and_folders(tmp_path, project):
    shallow, deep = (snapshot(tmp_path / f"{n}.parquet", pages(), scope=json.dumps({"depth": n})) for n in (2, 3))
    refused = cli("diff", shallow, deep, "--out", tmp_path / "out.csv")
    assert (refused.code, "depth` was 2 and is 3" in refused.out, (tmp_path / "out.csv").exists()) == (1, True, False)
    assert cli("diff", shallow, deep, "--ignore-scope").code == 0

    project.crawl("2026-03-01", small_site())
    project.build()
    project.settings("[sites.example]\nexclude = ['/p[1-3]$']")
    project.crawl("2026-03-02", small_site(p4=response("/p4", html("Other", ["/"]))))
    project.build()
    files = [project.published(day) / "snapshot.parquet" for day in ("2026-03-01", "2026-03-02")]
    assert cli("diff", *files).code == 1
    assert [each["url"][-3:] for each in diff_rows(tmp_path, *files, "--ignore-scope")] == ["/p4"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.warc"], "missing.warc: there is no such file"),
        (["cut.warc"], "cut.warc: the WARC is cut short"),
        (["nothing"], "no answer, link or measurement"),
        (["good.warc", "--out", "x.xlsx"], "must end in"),
        (["good.warc", "--map", "(", "x"], "cannot replace"),
        (["good.warc", "--lcp-tolerance-ms", "-1"], "lcp_tolerance_ms"),
        (["good.warc", "--memory-limit", "1"], "memory_limit"),
        (["table.csv", "--out", "table.csv"], "write over"),
    ],
)
def test_bad_usage_is_one_message(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    write_warc(tmp_path / "good.warc", small_site())
    write_warc(tmp_path / "cut.warc", [response("/")[:-9]])
    (tmp_path / "nothing").mkdir()
    result = cli("diff", "good.warc", *arguments)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


def test_it_imports_no_dagster_and_leaves_nothing_behind(tmp_path):
    crawl = write_warc(tmp_path / "a.warc", small_site())
    command = [sys.executable, "-X", "importtime", "-m", "crawl_pipeline", "diff", crawl, crawl]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "duckdb" in done.stderr
    assert " dagster" not in done.stderr
    assert list(tmp_path.iterdir()) == [crawl]


@pytest.mark.parametrize("second", ["wget.warc.gz", "wget-dedup.warc.gz"])
def test_two_days_of_wget_give_the_planted_changes(project, samples, tmp_path, second):
    files = {"2026-03-01": samples / "two-days/day1/wget.warc.gz", "2026-03-02": samples / "two-days/day2" / second}
    for day, file in files.items():
        (project.day(day) / file.name).symlink_to(file)
    project.build()
    rows = project.query("from diff")
    assert {each["url"].rpartition("/")[2]: (each["reason"], each["status_now"], each["idx_now"]) for each in rows} == {
        "gone": ("unlinked", None, None),
        "target-a": ("unlinked", None, None),
        "new": ("new", 200, True),
        "target-b": ("new", 200, True),
        "breaks": (None, 500, False),
        "noindex": (None, 200, False),
        "xrobots": (None, 200, False),
        "canon": (None, 200, False),
    }
    assert [each["change"] for each in project.query("from redirect_diff")] == ["retargeted"]
    assert diff_rows(tmp_path, *files.values()) == rows
