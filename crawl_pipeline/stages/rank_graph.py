"""From a day's links to a checked file of ranks."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from crawl_pipeline import pagerank, schema
from crawl_pipeline.database import Database, sql_text


@dataclass(frozen=True)
class RankResult:
    nodes: int
    edges: int
    fault: str | None


def write_pagerank(db: Database, path: Path, footer: Mapping[str, Any]) -> RankResult:
    """Rank the graph of the views `day_fetches`, `day_redirects` and `day_links`, and check the written file."""
    db.view("rank_links", "models/rank_links")
    db.table("rank_nodes", "models/rank_nodes")
    edges = db.execute(sql_text("models/rank_edges")).fetchnumpy()
    graph = pagerank.Graph(db.count("rank_nodes"), np.asarray(edges["source"]), np.asarray(edges["target"]))
    solution = {"node": np.arange(graph.nodes), "pagerank": pagerank.solve(graph), "inlinks": graph.inlinks}
    db.connection.register("rank_solution", pa.table(solution))
    db.write("models/pagerank", schema.PAGERANK, path, footer)
    db.connection.unregister("rank_solution")
    db.execute("drop table rank_nodes")
    return RankResult(graph.nodes, graph.edges, _find_fault(db, path, graph))


def _find_fault(db: Database, path: Path, graph: pagerank.Graph) -> str | None:
    """The `rank_valid` check."""
    db.parquet_view("written_ranks", [path], schema.PAGERANK)
    if faults := db.rows("checks/rank_valid", nodes=graph.nodes):
        return "; ".join(sorted(row["fault"] for row in faults))
    written = db.execute("select prid, pagerank from written_ranks").fetchnumpy()
    ranks = np.empty(graph.nodes)
    ranks[np.asarray(written["prid"]) - 1] = written["pagerank"]
    bound = pagerank.error_bound(graph, ranks)
    if bound <= pagerank.MAX_ERROR:
        return None
    return f"one more iteration shows that the ranks may be off by {bound:.2g}, which is over {pagerank.MAX_ERROR}"
