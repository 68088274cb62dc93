"""From a day's links to a checked file of ranks."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from crawl_pipeline.assets.pagerank import solver
from crawl_pipeline.model import tables
from crawl_pipeline.warehouse.database import Database, sql_text


@dataclass(frozen=True)
class RankResult:
    nodes: int
    edges: int
    fault: str | None


def write_pagerank(db: Database, path: Path, footer: Mapping[str, Any]) -> RankResult:
    """Rank the graph of the views `day_fetches`, `day_redirects` and `day_links`, and check the written file."""
    graph = load_graph(db)
    solution = {"pagerank": solver.solve(graph, db.setting("threads")), "inlinks": graph.inlinks}
    db.connection.register("rank_solution", pa.table(solution))
    db.write("models/pagerank", tables.PAGERANK, path, footer)
    db.connection.unregister("rank_solution")
    db.execute("drop table rank_nodes")
    return RankResult(graph.nodes, graph.edges, _find_fault(db, path, graph))


def load_graph(db: Database) -> solver.Graph:
    """Number the nodes, in the table `rank_nodes`, and read the links between them."""
    db.view("rank_links", "models/rank_links")
    # A bytearray grows in place, where joining the batches at the end would hold every link twice.
    edges = bytearray()
    with db.joins_as_written():
        db.table("rank_nodes", "models/rank_nodes", stages=solver.STAGES)
        for batch in db.connection.sql(sql_text("models/rank_edges")).to_arrow_reader():
            edges.extend(batch["edge"].to_numpy().data)
    db.release_memory()
    return solver.Graph(db.count("rank_nodes"), np.frombuffer(edges, np.int64), db.setting("threads"))


def _find_fault(db: Database, path: Path, graph: solver.Graph) -> str | None:
    """Runs the `rank_valid` check on the written file. Returns what is wrong, or None."""
    db.parquet_view("written_ranks", [path], tables.PAGERANK)
    if faults := db.rows("checks/rank_valid", nodes=graph.nodes):
        return "; ".join(sorted(row["fault"] for row in faults))
    written = db.execute("select prid, pagerank from written_ranks").fetchnumpy()
    ranks = np.empty(graph.nodes)
    ranks[np.asarray(written["prid"]) - 1] = written["pagerank"]
    bound = solver.error_bound(graph, ranks)
    if bound <= solver.MAX_ERROR:
        return None
    return f"one more iteration shows that the ranks may be off by {bound:.2g}, which is over {solver.MAX_ERROR}"
