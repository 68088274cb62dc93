"""A CSV file as people and spreadsheets save it gives the rows of the clean file, or a message with the cause."""

import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawl_pipeline.errors import UnreadableError
from tests.readers.exports import A, B, C, as_csv, pick

CLEAN = f"""final_url,status,lcp_ms,composite,indexable,title
{A},200,1234.5,85.5,true,"Café; tea, and ""more""\"
{B},404,2500,90,false,
"""
SAVED = f"""\ufeffCrawl of Monday;;;;;
;;;;;
Final URL;STATUS; LCP ms ;Composite;Indexable;Title
{A};200;1.234,5;85,5;VRAI;"Café; tea, and ""more""\"
;;;;;

{B};404;2.500;90;FAUX;
""".replace("\n", "\r\n")


@pytest.mark.parametrize(
    "content",
    [
        SAVED,
        SAVED.replace("\ufeff", "sep=;\r\n"),
        SAVED.replace("\ufeff", "").encode("utf-16"),
        SAVED.replace("1.234,5", "1\u202f234,5").replace("2.500", "2\xa0500 ms"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 1),
        CLEAN.rstrip("\n"),
        CLEAN.replace("\n", ",\n"),
        f"URL,{A}\n\n{CLEAN}",
        CLEAN + CLEAN.splitlines()[0] + "\nTotal,,3734.5,,,\n# the end\nExported on 01/03/2026\n",
        f"[Draft] Monday\n{CLEAN}",
        CLEAN.replace("true", "YES").replace("false", "no"),
        CLEAN.replace("true", "1").replace("false", "0").replace(",200,", ",200.0,"),
        CLEAN.replace("1234.5", '"1,234.5"').replace("2500", '"2,500"'),
        CLEAN.replace(f"{B},404,2500,90,false,", f" {B} , 404, 2500, 90, False"),
    ],
    ids=range(15),
)
def test_same_rows_as_the_clean_file(read, content):
    clean = read(CLEAN)
    assert pick(clean.fetches, "lcp_ms", "composite", "title") == [
        (1234.5, 85.5, 'Café; tea, and "more"'),
        (2500, 90, ""),
    ]
    assert read(content) == clean


@pytest.mark.parametrize(
    ("cells", "values"),
    [(("1,234", "980,5"), [1.234, 980.5]), (("1,234", "980.5"), [1234, 980.5]), (("812,345", "#N/A"), [812.345, None])],
)
def test_other_numbers_tell_what_a_mark_means(read, cells, values):
    found = read("url;lcp_ms\n" + "".join(f"{A};{cell}\n" for cell in cells))
    assert pick(found.fetches, "lcp_ms", "problem") == [(value, None) for value in values]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f'url,lcp_ms\n{A},"1,234"\n{B},980\n', "1,234 could be a fraction or thousands"),
        (f"url;lcp_ms\n{A};1.234\n", r"1\.234 could be a fraction or thousands"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (f'url,title\n{A},"Open\n{B},Next\n', "ends inside a quoted cell"),
        (f'url,title\n{A},T\n{B},"Open\n{C},"Next"\n', "row 3 has a stray quote"),
        (CLEAN[:-10], "middle of its last row"),
    ],
)
def test_refusals(read, content, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(content)


@settings(max_examples=40)
@given(
    titles=st.lists(st.text(" ,;\t|\"'\n\\#aé😀", max_size=8), min_size=1, max_size=4),
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_any_text_survives_any_dialect(read, titles, delimiter, line_end, quoting):
    rows = [("title", "url"), *((title, A) for title in titles)]
    content = as_csv(rows, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
    assert pick(read(content).fetches, "title") == titles
