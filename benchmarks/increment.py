"""A daily increment on a carry_forward site: 1,000 chunks, of which 10 change."""

import tempfile
from datetime import datetime
from pathlib import Path

from benchmarks.harness import Contender, compare, require
from benchmarks.synthetic import command
from crawl_pipeline.cli.demo.warc_writer import exchange

CHUNKS, CHANGED, PAGES, LINKS = 1000, 10, 100, 40


def write_chunk(day: Path, chunk: int) -> None:
    day.mkdir(parents=True, exist_ok=True)
    with (day / f"{chunk:04}.warc.gz").open("wb") as file:
        for page in range(PAGES):
            links = "".join(f'<li><a href="/p/{(page * 7 + n * n) % PAGES}">Article {n}</a></li>' for n in range(LINKS))
            away = f'<a href="https://host{(chunk * 31 + page) % CHUNKS}.example/p/0">Elsewhere</a>'
            body = f"<title>Page {page} on {day.name}</title><ul>{links}</ul>{'<p>Some running text.</p>' * 200}{away}"
            url, headers = f"https://host{chunk}.example/p/{page}", {"Content-Type": "text/html"}
            file.write(exchange(url, datetime.fromisoformat(day.name), 200, headers, body.encode()))


def add_chunks(project: Path, chunks: int, day: str) -> Path:
    for chunk in range(chunks):
        write_chunk(project / "crawls/index" / day, chunk)
    return project


def count_extracted(project: Path) -> int:
    def stamps() -> set[tuple[Path, int]]:
        return {(path, path.stat().st_mtime_ns) for path in project.glob("warehouse/chunks/*/pages.parquet")}

    before = stamps()
    command("run", "--project", project)
    return len(stamps() - before)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        (project / "crawl-pipeline.toml").write_text("[sites.index]\ncarry_forward = true\n")
        contenders = [
            Contender("the full run", count_extracted, (project, CHUNKS, "2026-01-01"), prepare=add_chunks),
            Contender(f"{CHANGED} changed", count_extracted, (project, CHANGED, "2026-01-02"), prepare=add_chunks),
            Contender("nothing to do", count_extracted, (project,)),
        ]
        runs = compare(f"`run` on {CHUNKS:,} WARCs of {PAGES} pages, whole process", contenders)
        require([run.result for run in runs] == [CHUNKS, CHANGED, 0], "only the changed chunks were read")
        print(f"  A run with nothing to do takes 1/{runs[0].wall / runs[2].wall:.0f} of the full run (target: 1/20).")


if __name__ == "__main__":
    main()
