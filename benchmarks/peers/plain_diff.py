"""The diff as a skilled user would write it: one full outer join, in DuckDB or in Polars.

python -m benchmarks.peers.plain_diff sql|polars BEFORE AFTER OUT FIELD...
"""

import sys

TOLERANCES = {"lcp_ms": 50, "composite": 0.5}


def by_sql(before: str, now: str, out: str, *exact: str) -> None:
    import duckdb

    flags = {name: f"a.{name} is distinct from b.{name}" for name in exact}
    flags |= {name: f"abs(a.{name} - b.{name}) > {tolerance}" for name, tolerance in TOLERANCES.items()}
    columns = ", ".join(
        f"a.{name} as {name}_now, b.{name} as {name}_before, {flag} as {name}_changed" for name, flag in flags.items()
    )
    read = "read_csv" if now.endswith(".csv") else "read_parquet"
    query = f"""
        copy (
            select coalesce(a.final_url, b.final_url) as url, {columns}
            from {read}($now) as a full outer join {read}($before) as b on a.final_url = b.final_url
            where a.final_url is null or b.final_url is null or {" or ".join(flags.values())}
            order by url
        ) to $out (format parquet, compression zstd)
    """
    connection = duckdb.connect().execute("set enable_progress_bar = false")
    connection.execute(query, {"before": before, "now": now, "out": out})


def by_polars(before: str, now: str, out: str, *exact: str) -> None:
    import polars as pl

    new, old = (pl.scan_parquet(path).select("final_url", *exact, *TOLERANCES) for path in (now, before))
    flags = {f"{name}_changed": pl.col(name).ne_missing(pl.col(f"{name}_before")) for name in ("final_url", *exact)}
    flags |= {
        f"{name}_changed": (pl.col(name) - pl.col(f"{name}_before")).abs() > most for name, most in TOLERANCES.items()
    }
    joined = new.join(old, on="final_url", how="full", suffix="_before").with_columns(**flags)
    changed = joined.filter(pl.any_horizontal(*flags)).with_columns(url=pl.coalesce("final_url", "final_url_before"))
    changed.sort("url").sink_parquet(out)


if __name__ == "__main__":
    {"sql": by_sql, "polars": by_polars}[sys.argv[1]](*sys.argv[2:])
