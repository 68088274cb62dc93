"""Tables that could be half read: other languages and crawlers, untyped rows, and columns that hold no URLs."""

import json

import pytest

from crawl_pipeline.errors import NoCrawlError, UnreadableError
from tests.readers.exports import A, B, C, as_csv, as_json_lines, as_parquet, crawled, pick, report
from tests.support import Folder, cli, html, record, response

DAY = "2026-03-01"
ROWS = [
    (A, "text/html", 200, "Indexable", "", "Tea", A, ""),
    (B, "text/html", 301, "Non-Indexable", "Redirected", "", "", A),
    (C, "image/png", 200, "Indexable", "", "", "", ""),
    (f"{C}/gone", "", 404, "Non-Indexable", "Client Error", "", "", ""),
]
ENGLISH = (
    "Address,Content Type,Status Code,Indexability,Indexability Status,Title 1,Canonical Link Element 1,Redirect URL"
)
GERMAN = (
    "Adresse,Inhaltstyp,Status-Code,Indexierbarkeit,Indexierbarkeitsstatus,Titel 1,Canonical-Linkelement 1,"
    "Umleitungs-URL"
)
ITALIAN = (
    "Indirizzo,Tipo di contenuto,Codice di stato,Indicizzabilità,Stato di indicizzabilità,Titolo 1,"
    "Elemento di link canonical 1,URL di reindirizzamento"
)
AHREFS = "URL,Content type,HTTP status code,Is indexable page,Not indexable reason,Title,Canonical URL,Redirect URL"


@pytest.mark.parametrize(
    ("header", "yes", "no", "datasource"),
    [
        (GERMAN, "Indexierbar", "Nicht indexierbar", "screaming_frog_pages"),
        (ITALIAN, "Indicizzabile", "Non indicizzabile", "screaming_frog_pages"),
        (AHREFS, "true", "false", "ahrefs_pages"),
    ],
)
def test_pages_are_read_as_from_the_english_export(read, header, yes, no, datasource):
    english = read(f"{ENGLISH}\n{as_csv(ROWS)}")
    assert pick(english.fetches, "status", "own_indexable", "location")[:2] == [(200, True, None), (301, False, A)]
    rows = as_csv(ROWS).replace("Non-Indexable", no).replace("Indexable", yes)
    assert read(f"{header}\n{rows}") == english._replace(datasource=datasource)


def test_semrush(read):
    found = read(f"ILR,Page URL,HTTP Status Code,Page Title,Description,Canonicalization\n9,{A},200,Tea,Hot,Self\n")
    assert found.datasource == "semrush_pages"
    assert pick(found.fetches, "url", "status", "title", "description", "html_canonical") == [
        (A, 200, "Tea", "Hot", None)
    ]


@pytest.mark.parametrize(
    ("header", "link", "image", "flag"),
    [
        ("Typ,Quelle,Ziel,Ankertext,Folgen,Ziel", "Hyperlink", "Bild", "false"),
        ("Tipo,Fonte,Destinazione,Ancora,Segui,Target", "Collegamento ipertestuale", "Immagine", "falso"),
        ("Link type,Source URL,Target URL,Anchor,Is nofollow,Target HTTP status code", "Href link", "Image", "true"),
    ],
)
def test_links(read, header, link, image, flag):
    found = read(f"{header}\n{link},{A},{B},Go,{flag},_blank\n{image},{A},{C},,{flag},\n")
    assert pick(found.links, "src", "href", "text", "nofollow") == [(A, B, "Go", True)]


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("sf-blank-content-type", {}),
        ("german-screaming-frog", {"b": "disappeared", "e": "status", "n": "indexable", "t": "title"}),
        ("ahrefs-shaped", {"p0": "status", "p1": "indexable"}),
    ],
)
def test_samples(samples, tmp_path, name, kinds):
    folder, files = Folder(tmp_path / "project"), sorted((samples / "faults" / name).iterdir())
    for number, file in enumerate(files, 1):
        (folder.day(f"2026-03-0{number}") / file.name).write_bytes(file.read_bytes())
    folder.run()
    assert cli("diff", *files, "--out", tmp_path / "diff.json").code == 0
    rows = {row["url"].rpartition("/")[2]: row for row in folder.query("from diff")}
    assert list(rows.values()) == json.loads((tmp_path / "diff.json").read_text())
    assert rows.keys() == kinds.keys()
    assert all(rows[page]["presence"] == kind or rows[page][f"{kind}_changed"] for page, kind in kinds.items())


PARTS = ["/a.webp", "/b.JPG?w=2", "/c.js", "/d.css", "/e.woff2"]
PAGES = ["/", "/guide.pdf", "/view?file=a.png", "/x.jsp"]
UNTYPED = {
    "blank type": lambda urls: as_csv([("Address", "Content Type", "Status Code"), *((url, "", 200) for url in urls)]),
    "no type column": lambda urls: as_csv([("Address", "Status Code"), *((url, 200) for url in urls)]),
    "semrush": lambda urls: as_csv([("Page URL", "HTTP Status Code"), *((url, 200) for url in urls)]),
    "advertools": lambda urls: as_json_lines(map(crawled, urls)),
    "warc": lambda urls: b"".join(record("response", url, b"HTTP/1.1 200 OK\r\n\r\ndata") for url in urls).decode(),
    "snapshot": lambda urls: as_csv([("url", "status"), *((url, 200) for url in urls)]),
}


@pytest.mark.parametrize("name", UNTYPED)
def test_a_part_of_a_page_is_no_page_without_a_type_unless_the_user_listed_it(tmp_path, name):
    folder = Folder(tmp_path)
    urls = [f"https://example.com{path}" for path in PARTS + PAGES]
    (folder.day(DAY) / "crawl").write_bytes(UNTYPED[name](urls).encode())
    (folder.day(DAY) / "wiki").write_text("Address,Status Code,Title 1\nhttps://example.com/Node.js,200,Node\n")
    folder.build()
    expected = {*PAGES, "/Node.js", *(PARTS if name == "snapshot" else ())}
    assert {url for (url,) in folder.rows("select final_url from snapshot")} == expected


@pytest.mark.parametrize(
    "content",
    [
        "URL,status\n12,200\n1.5,200\n",
        "URL,title\nhome,T\nabout,T\n",
        "URL\n01/03/2026\n",
        "URL,title\nAbout us,T\n",
        f"URL,final_url\n3,{A}\n",
        "Nome del problema,URL,% del totale\nTitoli mancanti,12,3\n",
        as_parquet([{"URL": 3}]),
        as_json_lines([{"URL": True}]),
    ],
    ids=range(8),
)
def test_a_column_without_urls_is_refused_by_name(read, content):
    with pytest.raises(UnreadableError, match="`URL`"):
        read(content)


@pytest.mark.parametrize("url", ["/", "/a/b", "/2026", "a/b", "index.html", "shop.test", "http://127.0.0.1", "urn:x"])
def test_paths_and_hosts_count_as_urls(read, url):
    assert pick(read(f"url,status\nhome,200\n{url},200\n").fetches, "url") == ["home", url]


def test_the_count_in_a_tree_view_is_no_url(read):
    found = read(f"Percorso 1,URL,Indirizzo,Status Code\nhttps/,2,,\na,1,{A},200\n")
    assert pick(found.fetches, "url", "status") == [(A, 200)]


@pytest.mark.parametrize(
    "content",
    [
        f"Site Crawled,{A}\nDate,2026-03-01\n\nSummary,URLs,% of Total,Total URLs\nTotal URLs Crawled,3,100%,3\n",
        "Issue Name,Issue Type,Issue Priority,URLs,% of Total,Description\nNo title,Issue,High,3,10,Add one\n",
    ],
)
def test_a_summary_report_is_no_crawl(read, content):
    with pytest.raises(NoCrawlError, match="Screaming Frog's overview"):
        read(content)


def test_each_chunk_says_what_its_file_gave(tmp_path):
    texts = ["canonical_url", "title", "description", "h1"]
    wide = ["url", "", *(f"{number:02}" + "x" * 70 for number in range(25))]
    files = {
        "warc": (response("/", html()).decode(), ["status", "indexable", *texts, "template", "links"], None),
        "lighthouse": (json.dumps(report()), ["lcp_ms", "composite"], None),
        "advertools": (as_json_lines([crawled(A, depth=1)]), ["status", *texts, "links"], ["depth"]),
        "robots": (as_json_lines([crawled(A, meta_robots="")]), ["status", "indexable", *texts, "links"], []),
        "german": (f"{GERMAN}\n{as_csv(ROWS)}", ["status", "indexable", "canonical_url", "title"], []),
        "table": (f"title,Code,lcp_ms,url\nT,200,9,{A}\n", ["lcp_ms", "title"], ["Code"]),
        "links": (f"src,dst,Weight\n{A},{B},1\n", ["links"], ["Weight"]),
        "urls": (as_csv([wide, [A] * len(wide)]), [], [name[:60] for name in wide[2:22]]),
    }
    folder = Folder(tmp_path)
    for name, (content, _, _) in files.items():
        (folder.day(DAY) / name).write_bytes(content.encode())
    folder.build()
    found = {chunk["name"]: (chunk["fields"], chunk.get("unread_columns")) for chunk in folder.manifest(DAY)["chunks"]}
    assert found == {name: facts[1:] for name, facts in files.items()}


@pytest.mark.parametrize("quoted", [lambda cell: "," in cell, lambda cell: True], ids=["some quotes", "all quotes"])
def test_a_space_after_each_comma_changes_nothing(tmp_path, quoted):
    tables = {
        "frog": [ENGLISH.split(","), *ROWS],
        "table": [("title", "url", "canonical", "h1", "device"), ("T", f"{A}/t", "/t", "Tea, hot", "mobile")],
        "links": [("Type", "Source", "Destination", "Anchor", "Rel"), ("Hyperlink", A, "b", "Go, now", "nofollow")],
    }
    tables["table"].append(("title", "url", "", "", ""))  # a repeated header
    folder, days = Folder(tmp_path), {DAY: ",", "2026-03-02": ", "}
    for day, comma in days.items():
        for name, rows in tables.items():
            lines = [comma.join(f'"{cell}"' if quoted(cell) else cell for cell in map(str, row)) for row in rows]
            (folder.day(day) / name).write_text("\n".join(lines) + "\n")
    folder.build()
    for query in ("select * exclude (chunk_version) from fetches order by url", "from links"):
        clean, spaced = (folder.query(query, "--day", day) for day in days)
        assert clean and spaced == clean
