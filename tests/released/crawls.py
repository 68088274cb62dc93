"""The crawls behind the released warehouses in this folder, and the script that writes such a warehouse.

With a release's source first on the path, `python -m tests.released.crawls N` writes format-N.tar.gz. It holds the
settings, the warehouse and the rows of every view as that release gave them, but no crawl file.
"""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.support import HOST, Folder, html, redirect, request, response, small_site

DAYS = ("2026-03-01", "2026-03-02", "2026-03-03")
SETTINGS = (
    "[sites.example]\nexclude = ['/cart']\nrewrite = [['\\?sid=\\w+', '']]\n[sites.index]\ncarry_forward = true\n"
)
VIEWS = (
    *("pages", "fetches", "links", "redirects", "pagerank", "snapshot"),
    *("diff", "redirect_diff", "broken_links", "findings", "segments", "history", "diff_history"),
)


def page(name, kind="response", head=""):
    head += f'<meta name="description" content="All about {name}"><link rel="canonical" href="/{name}">'
    return response(f"/{name}", html(f"Café {name}", ["/", "/old", "/cart"], head, f"<h1>{name}</h1>"), kind=kind)


def third_day(**pages):
    usual = {
        "p1": page("p1"),
        "p2": page("p2", head='<meta name="robots" content="noindex">'),
        "p3": response("/p3", "Gone", 404),
        "p4": request("/p4"),
        "old": redirect("/old", "/p6", 302),
        "cart": response("/cart?sid=3"),
        "fresh": page("fresh"),
    }
    return small_site(**usual | pages)


def write_crawls(project):
    one, two, three = DAYS
    rest = {"old": redirect("/old", "/p5"), "cart": response("/cart?sid=1")}
    project.crawl(one, small_site(p1=page("p1"), p2=page("p2"), **rest))
    project.crawl(two, small_site(p1=page("p1", "revisit"), p2=page("p2", "revisit"), **rest))
    project.crawl(three, third_day(p1=page("p1", "revisit")))
    for day, lcp in zip(DAYS, (900, 910, 2500), strict=True):
        (project.day(day) / "speed.csv").write_text(f"url,lcp_ms,composite\n{HOST}/p5,{lcp},90\n")

    rows = "".join(f"{HOST}/doc{number},200,Document {number}\n" for number in range(8))
    (project.day(one, "index") / "pages.csv").write_text(f"url,status,title\n{rows}")
    (project.day(one, "index") / "links.csv").write_text(f"src,dst,text\n{HOST}/doc0,{HOST}/doc1,Next\n")
    project.crawl(two, [response("/news", html("News", ["/doc2"]))], "news.warc", "index")


def view_rows(project, site, day):
    return {view: project.query(f"from {view}", "--site", site, "--day", day) for view in VIEWS}


def write_archive(target):
    def anonymous(member):
        member.uid = member.gid = member.mtime = 0
        member.uname = member.gname = ""
        return member

    with tempfile.TemporaryDirectory() as folder, tarfile.open(target, "w:gz") as archive:
        project = Folder(folder)
        project.settings(SETTINGS)
        write_crawls(project)
        project.run()
        days = {"example": DAYS, "index": DAYS[:2]}
        rows = {site: {day: view_rows(project, site, day) for day in days[site]} for site in days}
        (project.path / "rows.json").write_text(json.dumps(rows))
        for name in ("crawl-pipeline.toml", "warehouse", "rows.json"):
            archive.add(project.path / name, name, filter=anonymous)


if __name__ == "__main__":
    write_archive(Path(__file__).parent / f"format-{sys.argv[1]}.tar.gz")
