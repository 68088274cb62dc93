"""PageRank, from links Parquet to ranks Parquet, against NetworKit and igraph; and the solver against SciPy.

The peers take the graph's rules from sql/models/rank_links.sql, and number the nodes in DuckDB, which is much the
fastest way open to them. The power iteration gets our numbering, so it has the same benefit from the cache.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, vstack

from benchmarks.crawls import crawl
from benchmarks.harness import Contender, cached, compare, require
from benchmarks.pagerank_graph import NODES, write_web_graph
from crawl_pipeline.assets.pagerank import solver
from crawl_pipeline.assets.pagerank.graph import load_graph, write_pagerank
from crawl_pipeline.assets.pagerank.solver import DAMPING, MAX_ERROR, Graph, Ranks
from crawl_pipeline.warehouse.database import Database
from crawl_pipeline.warehouse.merged import Merged
from crawl_pipeline.warehouse.project import Project

TABLES = ("links", "fetches", "redirects")
THREADS = os.cpu_count() or 1
# A power iteration that changes the ranks by this much, in L1, leaves them within MAX_ERROR.
TOLERANCE = MAX_ERROR * (1 - DAMPING) / DAMPING

PEER_MEMORY = "20GB"
PEER_NODES = """
    create table nodes as
    with ids as (
        select coalesce(src_normid, dst_normid) as normid from rank_links
        group by grouping sets (src_normid, dst_normid)
        union
        select url_normid from day_fetches where is_page
    )
    select normid, (row_number() over () - 1)::integer as node from ids
"""
PEER_EDGES = """
    select distinct sources.node as source, targets.node as target
    from rank_links
    join nodes as sources on src_normid = sources.normid
    join nodes as targets on dst_normid = targets.normid
    where is_followed and src_normid != dst_normid
"""


def write_openjdk_graph(folder: Path) -> None:
    """The tables that the pipeline makes of the real crawl."""
    with tempfile.TemporaryDirectory() as project, Database("4GB") as db:
        day = Path(project, "crawls", "openjdk", "2026-01-01")
        day.mkdir(parents=True)
        (day / "crawl.warc.gz").symlink_to(crawl("openjdk"))
        command = [sys.executable, "-m", "crawl_pipeline", "run", "--only", "pages", "--project", project]
        subprocess.run(command, check=True)
        (merged,) = Path(project, "warehouse", "merged").iterdir()
        Merged.open(Project.open(Path(project)).warehouse, merged.name).create_views(db)
        for name in TABLES:
            db.connection.view(f"day_{name}").write_parquet(str(folder / f"{name}.parquet"), compression="zstd")


def open_day(folder: Path, memory_limit: str) -> Database:
    db = Database(memory_limit)
    for name in TABLES:
        db.connection.read_parquet([str(file) for file in folder.glob(f"{name}*.parquet")]).create_view(f"day_{name}")
    return db


def ours(folder: Path, out: Path) -> tuple[int, int, int]:
    with open_day(folder, "4GB") as db:
        result = write_pagerank(db, out, {})
        if result.fault:
            raise SystemExit(result.fault)
        return result.nodes, result.edges, db.count("day_links")


def peer(rank, folder: Path, out: Path) -> None:
    with open_day(folder, PEER_MEMORY) as db:
        db.view("rank_links", "models/rank_links")
        # Left to itself, the planner builds its hash tables on the links, which is much slower.
        db.execute("set disabled_optimizers = 'join_order, build_side_probe_side'")
        db.execute(PEER_NODES)
        edges = db.connection.sql(PEER_EDGES).to_arrow_table()
        ranks = rank(db.count("nodes"), edges["source"].to_numpy(), edges["target"].to_numpy())
        db.connection.register("ranks", pa.table({"pagerank": ranks}))
        db.connection.sql("select * from nodes positional join ranks").write_parquet(str(out))


def networkit_ranks(nodes: int, sources: np.ndarray, targets: np.ndarray) -> list[float]:
    import networkit as nk

    graph = nk.GraphFromCoo((sources.astype(np.uint64), targets.astype(np.uint64)), n=nodes, directed=True)
    solver = nk.centrality.PageRank(graph, DAMPING, TOLERANCE, False, nk.centrality.SinkHandling.DistributeSinks)
    solver.norm = nk.centrality.Norm.L1_NORM
    return solver.run().scores()


def igraph_ranks(nodes: int, sources: np.ndarray, targets: np.ndarray) -> list[float]:
    import igraph

    # Pairs load more than twice as fast as an array does. igraph's solver has no tolerance to set.
    graph = igraph.Graph(nodes, zip(sources.tolist(), targets.tolist(), strict=True), directed=True)
    return graph.pagerank(damping=DAMPING)


def our_graph(folder: Path) -> Graph:
    with open_day(folder, "4GB") as db:
        return load_graph(db)


def transition_matrix(folder: Path) -> csr_array:
    graph = our_graph(folder)
    matrix = vstack([block.inlinks for block in graph.blocks], format="csr")
    matrix.data = graph.passes[matrix.indices]
    return matrix


def power_iteration(matrix: csr_array) -> Ranks:
    nodes = matrix.shape[0]
    ranks = np.full(nodes, 1 / nodes)
    while True:
        before, ranks = ranks, matrix @ ranks
        ranks += (1 - ranks.sum()) / nodes
        before -= ranks
        if np.abs(before, out=before).sum() <= TOLERANCE:
            return ranks


def read_ranks(path: Path) -> Ranks:
    return duckdb.read_parquet(str(path)).order("normid").to_arrow_table()["pagerank"].to_numpy()


def require_close(name: str, ours: np.ndarray, theirs: np.ndarray) -> None:
    distance = np.abs(ours - theirs).sum() if len(ours) == len(theirs) else np.inf
    require(distance <= 2 * MAX_ERROR, f"{name} is {distance:.1e} from us in L1")


def run(title: str, folder: Path, repeat: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        out = {name: Path(scratch, f"{name}.parquet") for name in ("crawl-pipeline", "NetworKit", "igraph")}
        stage = [
            Contender("crawl-pipeline", ours, (folder, out["crawl-pipeline"])),
            Contender("NetworKit", peer, (networkit_ranks, folder, out["NetworKit"]), ("networkit",), target=3),
            Contender("igraph", peer, (igraph_ranks, folder, out["igraph"]), ("igraph",), target=3),
        ]
        us, *_ = compare(f"PageRank of {title}, links Parquet to ranks Parquet", stage, repeat=repeat)
        nodes, edges, links = us.result
        print(
            f"  {nodes:,} nodes, {edges:,} edges, {links:,} links; we peak at {us.peak_bytes / links:.0f} bytes a link"
        )
        ranks = {name: read_ranks(path) for name, path in out.items()}
    for name in ("NetworKit", "igraph"):
        require_close(name, ranks["crawl-pipeline"], ranks[name])

    solvers = [
        Contender("crawl-pipeline", partial(solver.solve, threads=THREADS), (folder,), prepare=our_graph),
        Contender("SciPy power iteration", power_iteration, (folder,), prepare=transition_matrix, target=2),
    ]
    us, scipy = compare(f"PageRank of {title}, the solver alone", solvers, repeat=repeat)
    require_close("SciPy", us.result, scipy.result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the synthetic graph's size, as a share of 3M nodes")
    nodes = round(NODES * parser.parse_args().scale)
    run("a web-like graph", cached(f"web-graph-{nodes}", partial(write_web_graph, nodes=nodes)), repeat=1)
    run("the openjdk crawl", cached("openjdk-graph", write_openjdk_graph), repeat=3)


if __name__ == "__main__":
    main()
