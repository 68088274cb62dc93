"""A synthetic link graph that is as slow to rank as the web.

Hosts have power-law sizes. Most links stay on their host, going to its few top pages or to a neighbour, and a third of
the hosts link nowhere else, which traps rank. A chunk holds whole hosts, with their pages in random order.
"""

from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

NODES = 3_000_000
_NODES_PER_CHUNK = 100_000
_CRAWLED_SHARE = 0.7
_MEAN_LINKS_PER_PAGE = 26.7

# Only the columns that ranking reads. A hash stands for each URL.
_LINKS = """
    select
        $version as chunk_version, position, md5(src::text)::uuid as src_normid, true as src_can_rank,
        md5(dst::text)::uuid as dst_normid, true as dst_can_rank, (hash(dst) >> 1)::bigint as dst_key, nofollow
    from links
"""
_FETCHES = """
    select
        $version as chunk_version, position, md5(page::text)::uuid as url_normid, not redirects as is_page,
        if(redirects, 'https://a.example/' || page - 1, null) as redirect_to,
        $version as links_version, position as links_position
    from fetches
"""
_REDIRECTS = """
    select
        (hash(page) >> 1)::bigint as url_key, md5(page::text)::uuid as url_normid, false as is_loop,
        'https://a.example/' || page - 1 as final_url, md5((page - 1)::text)::uuid as final_normid
    from fetches
    where redirects
"""


def write_web_graph(folder: Path, nodes: int) -> None:
    """Write links-*.parquet, fetches-*.parquet and redirects-*.parquet."""
    rng = np.random.default_rng(0)
    db = duckdb.connect()
    for first in range(0, nodes, _NODES_PER_CHUNK):
        fetches, links = _chunk(rng, first, min(_NODES_PER_CHUNK, nodes - first), nodes)
        db.register("fetches", fetches)
        db.register("links", links)
        for name, query in {"links": _LINKS, "fetches": _FETCHES, "redirects": _REDIRECTS}.items():
            rows = db.sql(query, params={"version": f"{first:032x}"} if "$version" in query else None)
            rows.write_parquet(str(folder / f"{name}-{first:09}.parquet"), compression="zstd")


def _chunk(rng: np.random.Generator, first: int, size: int, nodes: int) -> tuple[pa.Table, pa.Table]:
    ends = np.cumsum(np.minimum(20 * (1 + rng.pareto(0.9, size)), size // 4 + 1).astype(np.int64))
    ends = np.append(ends[ends < size], size)
    starts = np.append(0, ends[:-1])
    host_of = np.repeat(np.arange(len(ends)), ends - starts)
    leaves_host = rng.choice([0, 0.05, 0.3], len(ends))

    # A host's top pages are crawled for certain, and its deepest are not.
    depth = (np.arange(size) - starts[host_of]) / (ends - starts)[host_of]
    pages = rng.permutation(np.flatnonzero(depth < _CRAWLED_SHARE))
    redirects = (pages % 50 == 49) & (depth[pages] > 0)
    degrees = np.minimum(_MEAN_LINKS_PER_PAGE * 0.55 * (1 + rng.pareto(2.2, len(pages))), 2000).astype(np.int64)
    position = np.repeat(np.arange(len(pages)), np.where(redirects, 0, degrees))

    src = pages[position]
    host = host_of[src]
    start, span, count = starts[host], (ends - starts)[host], len(src)
    top_page = start + (span ** rng.random(count)).astype(np.int64) - 1
    neighbour = start + (src - start + rng.integers(-40, 41, count)) % span
    any_page = start + rng.integers(span)
    local = first + np.choose(rng.choice(3, count, p=[0.5, 0.4, 0.1]), [top_page, neighbour, any_page])
    # Multiplying by a prime scatters the popular targets over the hosts.
    popular = (nodes ** rng.random(count)).astype(np.int64) * 2_147_483_647 % nodes
    dst = np.where(rng.random(count) < leaves_host[host], popular, local)
    return (
        pa.table({"position": np.arange(len(pages)), "page": first + pages, "redirects": redirects}),
        pa.table({"position": position, "src": first + src, "dst": dst, "nofollow": rng.random(count) < 0.02}),
    )
