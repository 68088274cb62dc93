import random
import uuid
import zlib
from itertools import pairwise
from unittest import mock

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawl_pipeline.assets.pagerank import solver
from crawl_pipeline.assets.pagerank.graph import RankResult, write_pagerank
from crawl_pipeline.model import tables
from crawl_pipeline.warehouse import database
from crawl_pipeline.warehouse.database import Database


def normid(name):
    """Names stand for canonical URLs; those that differ by a trailing slash share a normid."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, str(name).rstrip("/")))


def key(name):
    return zlib.crc32(str(name).encode())


def link(src, dst, **columns):
    ends = {"src_normid": normid(src), "dst_normid": normid(dst), "dst_key": key(dst)}
    place = {"chunk_version": "v", "position": key(src)}
    return {**ends, **place, "src_can_rank": True, "dst_can_rank": True, "nofollow": False, **columns}


def fetch(name, **columns):
    place = {"links_version": "v", "links_position": key(name)}
    return {"url_normid": normid(name), **place, "is_page": True, "redirect_to": None, **columns}


def redirect(name, final, **columns):
    target = {"final_url": f"https://a.example/{final}", "final_normid": normid(final), "is_loop": False}
    return {"url_key": key(name), "url_normid": normid(name), **target, **columns}


@pytest.fixture
def rank(tmp_path):
    def run(links=(), fetches=(), redirects=(), threads=None):
        path = tmp_path / "pagerank.parquet"
        with Database("1GB", threads=threads) as db:
            for name, table, rows in (
                ("day_links", tables.CHUNK_LINKS, links),
                ("day_fetches", tables.fetches(()), fetches),
                ("day_redirects", tables.REDIRECTS, redirects),
            ):
                db.parquet_view("no_rows", [], table)
                db.execute(f"create table {name} as from no_rows")
                if rows:
                    db.connection.register("given", pa.Table.from_pylist(rows))
                    db.execute(f"insert into {name} by name select * from given")
            result = write_pagerank(db, path, {"inputs": ["v"]})
        return result, {str(row["normid"]): row for row in pq.read_table(path).to_pylist()}

    return run


def assert_graph(ranked, edges, lone=()):
    """The file holds these nodes and no others, with the ranks that networkx gives to these edges."""
    result, rows = ranked
    graph = nx.DiGraph(edges)
    graph.add_nodes_from(lone)
    expected = nx.pagerank(graph, tol=1e-14, max_iter=1000)
    assert result == RankResult(len(graph), graph.number_of_edges(), None)
    assert {id_: row["inlinks"] for id_, row in rows.items()} == {normid(n): count for n, count in graph.in_degree}
    assert sum(abs(rows[normid(node)]["pagerank"] - value) for node, value in expected.items()) <= 1e-6
    assert sorted(row["prid"] for row in rows.values()) == list(range(1, len(graph) + 1))


def random_edges(seed, nodes, links):
    """A third of the nodes link nowhere, and most links stay near their source, so that rank mixes slowly."""
    rng = random.Random(seed)
    sources = [rng.randrange(nodes * 2 // 3) for _ in range(links)]
    return [(src, rng.randrange(nodes) if rng.random() < 0.1 else src // 8 * 8 + rng.randrange(8)) for src in sources]


def test_graphalytics_validation_graph(rank, samples):
    lines = [line.split() for line in (samples / "pagerank" / "dir-input").read_text().splitlines()]
    _, rows = rank([link(src, dst) for src, *targets in lines for dst in targets], [fetch(src) for src, *_ in lines])
    expected = dict(line.split() for line in (samples / "pagerank" / "dir-output").read_text().splitlines())
    assert {id_: row["pagerank"] for id_, row in rows.items()} == pytest.approx(
        {normid(node): float(value) for node, value in expected.items()}, rel=1e-4
    )


@pytest.mark.parametrize(("nodes", "links"), [(3, 4), (30, 20), (30, 400), (500, 600), (3000, 20_000)])
def test_random_graphs_agree_with_networkx(rank, nodes, links):
    edges = random_edges(links, nodes, links)
    ranked = rank([link(*edge) for edge in edges])
    assert_graph(ranked, [(src, dst) for src, dst in edges if src != dst], lone=[src for src, _ in edges])


def test_repeats_and_self_links_cast_no_vote(rank):
    links = [link("a", "b"), link("a", "b"), link("a/", "b/"), link("a", "c"), link("a", "a/"), link("d", "d")]
    assert_graph(rank(links), ["ab", "ac"], lone="d")


def test_nofollow_links_make_nodes_but_no_edges(rank):
    links = [link("a", "b", nofollow=True), link("c", "d", nofollow=None), link("c", "d", nofollow=True)]
    assert_graph(rank(links), ["cd"], lone="ab")


def test_a_link_needs_two_rankable_ends(rank):
    links = [link("a", "b"), link("c", "mail", dst_can_rank=False), link("file", "d", src_can_rank=False)]
    assert_graph(rank(links), ["ab"])


def test_pages_are_nodes_and_indexed(rank):
    fetches = [fetch("a"), fetch("a/"), fetch("orphan"), fetch("b", is_page=False), fetch("error", is_page=False)]
    result, rows = rank([link("a", "b")], fetches)
    assert_graph((result, rows), ["ab"], lone=["orphan"])
    assert {id_: row["indexed"] for id_, row in rows.items()} == {
        normid("a"): True,
        normid("orphan"): True,
        normid("b"): False,
    }


def test_redirects_are_followed_before_repeats_and_self_links_are_dropped(rank):
    links = [link("a", "old"), link("a", "b"), link("a", "c"), link("b", "old"), link("c", "old")]
    assert_graph(rank(links, redirects=[redirect("old", "b")]), ["ab", "ac", "cb"])


def test_a_redirect_moves_only_its_own_spelling(rank):
    links = [link("a", "b"), link("c", "b/"), link("d", "e", dst_key=key("b"))]
    assert_graph(rank(links, redirects=[redirect("b", "z")]), ["az", "cb", "de"])


def test_loops_and_redirects_off_the_web_are_not_followed(rank):
    redirects = [redirect("b", "y", is_loop=True, final_url=None), redirect("c", "z", final_url="mailto:z@a.example")]
    assert_graph(rank([link("a", "b"), link("a", "c")], redirects=redirects), ["ab", "ac"])


def test_the_body_of_a_redirect_casts_no_vote(rank):
    fetches = [fetch("a", is_page=False, redirect_to="https://a.example/a/"), fetch("a/")]
    lent = link("e", "f", position=key("a"))
    assert_graph(rank([link("a", "b"), link("a/", "c"), lent], fetches), ["ac", "ef"])


def test_an_empty_graph_gives_an_empty_file(rank, tmp_path):
    assert rank() == (RankResult(0, 0, None), {})
    assert pq.read_schema(tmp_path / "pagerank.parquet").names == [column.name for column in tables.PAGERANK]


def test_link_score_is_logarithmic_from_0_to_100(rank):
    _, rows = rank([link("a", "b"), link("b", "c")])
    a, b, c = (rows[normid(name)] for name in "abc")
    middle = 100 * np.log(b["pagerank"] / a["pagerank"]) / np.log(c["pagerank"] / a["pagerank"])
    assert [a["link_score"], b["link_score"], c["link_score"]] == [0, pytest.approx(middle), 100]


@pytest.mark.parametrize("edges", [[], ["ab", "ba"], [(n, (n + hop) % 700) for n in range(700) for hop in (1, 5, 9)]])
def test_equal_ranks_all_score_100(rank, edges):
    _, rows = rank([link(*edge) for edge in edges], [] if edges else [fetch("a"), fetch("b")])
    assert {row["link_score"] for row in rows.values()} == {100}


def test_output_depends_on_neither_threads_nor_row_order(rank):
    links = [link(*edge) for edge in random_edges(1, 20_000, 130_000)]
    _, alone = rank(links, threads=1)
    _, shared = rank(links[::-1], threads=4)
    assert list(alone.values()) == list(shared.values())


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("1 as prid", "ids are not unique"),
        (f"'{normid('a')}' as normid", "ids are not unique"),
        ("pagerank * 1.000001 as pagerank", "ranks sum to 1.00000"),
        ("'nan'::double as pagerank", "ranks sum to nan"),
        ("pagerank + (prid - 2) * 1e-6 as pagerank", "one more iteration"),
        ("4 - prid as prid", "one more iteration"),
    ],
)
def test_rank_valid_fails_on_a_damaged_file(rank, monkeypatch, damage, fault):
    real = database.sql_text

    def damaged(name):
        return f"select * replace ({damage}) from ({real(name)})" if name == "models/pagerank" else real(name)

    monkeypatch.setattr(database, "sql_text", damaged)
    result, _ = rank([link("a", "b"), link("b", "c")])
    assert fault in result.fault


def test_rank_valid_fails_when_the_solver_stops_early(rank, monkeypatch):
    monkeypatch.setattr(solver, "solve", lambda graph, threads: np.full(graph.nodes, 1 / graph.nodes))
    result, _ = rank([link("a", "b"), link("b", "c")])
    assert "one more iteration" in result.fault


def exact_ranks(nodes, edges):
    links = np.zeros((nodes, nodes))
    for src, dst in edges:
        links[dst, src] = src != dst
    links[:, links.sum(axis=0) == 0] = 1
    return np.linalg.solve(np.eye(nodes) - 0.85 * links / links.sum(axis=0), np.full(nodes, 0.15 / nodes))


def graph_of(nodes, edges):
    return solver.Graph(nodes, np.array([dst << 32 | src for src, dst in edges], np.int64))


@st.composite
def graphs(draw):
    """Any links at all, over chains and rings, in which rank settles most slowly."""
    nodes = draw(st.integers(1, 60))
    node = st.integers(0, nodes - 1)
    hop = draw(st.sampled_from([-1, 1, 7]))
    chain = [(src, (src + hop) % nodes) for src in range(draw(st.integers(0, nodes)))]
    return nodes, chain + draw(st.lists(st.tuples(node, node), max_size=80))


@given(graphs(), st.integers(1, 30))
def test_the_solver_keeps_its_error_bound_however_the_blocks_fall(drawn, links_per_block):
    with mock.patch.object(solver, "LINKS_PER_BLOCK", links_per_block):
        graph = graph_of(*drawn)
    ranks = solver.solve(graph, threads=2)
    assert ranks.min() > 0
    assert np.abs(ranks - exact_ranks(*drawn)).sum() - 1e-13 <= solver.error_bound(graph, ranks) <= 1e-6


def test_threads_give_the_same_bits_on_many_blocks(monkeypatch):
    monkeypatch.setattr(solver, "LINKS_PER_BLOCK", 1000)
    graph = graph_of(20_000, random_edges(2, 20_000, 100_000))
    assert len(graph.blocks) > 4 * solver.STAGES
    assert np.array_equal(solver.solve(graph, threads=1), solver.solve(graph, threads=4))


def test_nodes_found_together_are_dealt_out_over_the_stages(rank):
    _, rows = rank([link(page, page + 1, position=page) for page in range(400)])
    stages = [(rows[normid(page)]["prid"] - 1) * solver.STAGES // len(rows) for page in range(401)]
    assert sum(stage == following for stage, following in pairwise(stages)) < 100
