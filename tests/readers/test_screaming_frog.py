import csv
from datetime import datetime

import pytest

from crawl_pipeline.errors import UnreadableError
from tests.readers.exports import A, B, C, as_csv, pick

ENGLISH = (
    "Address,Content Type,Status Code,Indexability,Indexability Status,Title 1,Meta Robots 1,X-Robots-Tag 1,"
    "Canonical Link Element 1,Redirect URL,Redirect Type,H1-1"
)
FRENCH = (
    "Adresse,Type de contenu,Code HTTP,Indexabilité,Statut d'indexabilité,Title 1,Meta Robots 1,Balise X-Robots 1,"
    "Élément de lien en version canonique 1,URL de redirection,Type de redirection,H1-1"
)
SPANISH = (
    "Dirección,Tipo de contenido,Código de respuesta,Indexabilidad,Estado de indexabilidad,Título 1,Meta robots 1,"
    "X-Robots-Tag 1,Elemento de enlace canónico 1,URL de redirección,Tipo de redirección,H1-1"
)
JAPANESE = {
    "url": "アドレス",
    "content_type": "コンテンツタイプ",
    "status": "ステータスコード",
    "indexable": "インデックス可否",
    "not_indexable_reason": "インデックスステータス",
    "title": "タイトル1",
    "meta_robots": "メタロボット1",
    "header_robots": "Xロボット1",
    "canonical_url": "正規リンク1",
    "redirect_url": "リダイレクトURL",
    "redirect_type": "リダイレクトタイプ",
    "h1": "見出し",
}


def export(header, yes="Indexable", no="Non-Indexable"):
    rows = [
        header.split(","),
        [A, "text/html", 200, yes, "", 'Two\n"lines"', "", "", A, "", "", "Hello"],
        [B, "text/html", 200, no, "noindex", "", "noindex", "nofollow", "", "", "", ""],
        [C, "text/html", 301, no, "Redirected", "", "", "", "", A, "HTTP Redirect", ""],
    ]
    return "\ufeff" + as_csv(rows, quoting=csv.QUOTE_ALL)


def test_fields(read):
    found = read(export(ENGLISH))
    assert found.datasource == "screaming_frog_pages"
    names = ("url", "status", "own_indexable", "own_reason", "title", "meta_robots", "html_canonical", "location")
    assert pick(found.fetches, *names) == [
        (A, 200, True, None, 'Two\n"lines"', "", A, None),
        (B, 200, False, "noindex", "", "noindex", "", None),
        (C, 301, False, "redirected", None, None, None, A),
    ]
    assert pick(found.fetches, "description", "header_canonical", "redirects_known") == [(None, None, True)] * 3


def test_languages(read):
    english = read(export(ENGLISH))
    assert read(export(FRENCH, no="Non indexable")) == english
    assert read(export(SPANISH, no="No indexable")) == english
    assert read(export(",".join(JAPANESE.values()), "可能", "不可"), **JAPANESE) == english


def test_a_language_that_we_do_not_know_points_to_the_setting(read):
    with pytest.raises(UnreadableError, match="`columns` setting"):
        read(export(",".join(JAPANESE.values())))


def test_old_export(read):
    found = read(
        '"Internal - All"\n'
        "Address,Content,Status Code,Status,Title 1,Meta Robots 1,Meta Robots 2,Meta Refresh 1,Redirect URI\n"
        f"{A},text/html,200,OK,Home,index,noindex\n{B},,302,Found,,,,,{A}\n{C},text/html,200,OK,,,,0; URL='/a'\n"
    )
    assert pick(found.fetches, "meta_robots", "location", "refresh", "own_indexable_known") == [
        ("index\nnoindex", None, None, False),
        (None, A, None, False),
        ("", None, "/a", False),
    ]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("0,Blocked by robots.txt,,", ("blocked", None, False, None, None)),
        ("0,Connection Timeout,,", ("failed", None, False, None, None)),
        (f"200,OK,{B},MetaRefresh Redirect", ("answer", 200, True, None, B)),
        (f"200,OK,{B},JavaScript Redirect", ("answer", 200, True, None, None)),
        (f"307,HSTS Policy,{B},HSTS Policy", ("answer", None, False, B, None)),
        (f"307,Temporary Redirect,{B},HTTP Redirect", ("answer", 307, True, B, None)),
        ("302,Found,,", ("answer", 302, True, None, None)),
        (",,,", ("answer", None, False, None, None)),
    ],
)
def test_outcomes(read, cells, expected):
    found = read(f"Address,Status Code,Status,Redirect URL,Redirect Type\n{A},{cells}\n")
    assert pick(found.fetches, "outcome", "status", "status_known", "location", "refresh") == [expected]


@pytest.mark.parametrize("header", ["Crawl Timestamp", "Horodatage du crawl", "Marca temporal del rastreo"])
def test_a_timestamp_is_read_only_if_its_year_comes_first(read, header):
    found = read(f"Address,Status Code,{header}\n{A},200,2026-03-01 09:48:09\n{B},200,01/03/26 09:48\n")
    assert pick(found.fetches, "fetched_at") == [datetime(2026, 3, 1, 9, 48, 9), None]


def test_pagespeed_export_with_decimal_commas(read):
    header = "Address,Performance Score,CrUX Largest Contentful Paint Time (ms),Largest Contentful Paint Time (ms)"
    found = read(f'{header}\n{A},57,"1,000","4950,792"\n{B},99,,"621,000"\n')
    assert pick(found.fetches, "outcome", "lcp_ms", "composite", "single_run") == [
        ("measurement", 4950.792, 57, True),
        ("measurement", 621, 99, True),
    ]


def test_old_link_export_with_short_rows(read):
    found = read(
        '"All Inlinks"\nType,Source,Destination,Alt Text,Anchor,Follow,Rel\n'
        f"AHREF,{A},{B},,Go,true\nIMG,{A},{C}\nHREF,{B},{A},,,false\nHyperlink,{B},{C},,Ad,TRUE,sponsored\n"
    )
    assert found.datasource == "screaming_frog_links"
    assert pick(found.links, "src", "href", "text", "nofollow") == [
        (A, B, "Go", False),
        (B, A, "", True),
        (B, C, "Ad", True),
    ]


@pytest.mark.parametrize(
    "content",
    [
        f"Type;Source;Destination;Ancrage;Suivre\nHyperlien;{A};{B};Go;FAUX\nImage;{A};{C};;VRAI\n",
        f"Tipo,Fuente,Destino,Ancla,Seguir\nHipervínculo,{A},{B},Go,false\nImagen,{A},{C},,true\n",
    ],
)
def test_link_export_in_other_languages(read, content):
    assert pick(read(content).links, "src", "href", "text", "nofollow") == [(A, B, "Go", True)]


def test_a_link_export_without_hyperlinks_is_not_read_as_empty(read):
    with pytest.raises(UnreadableError, match="none of its rows is a hyperlink"):
        read(f"Type,Source,Destination\nImage,{A},{B}\n")
