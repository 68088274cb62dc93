import csv
import io
import json
import math

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawl_pipeline.errors import PipelineError
from crawl_pipeline.model.wording import printable
from crawl_pipeline.query.export import export, format_of, stream
from crawl_pipeline.warehouse.storage.location import Location

connection = duckdb.connect()


def streamed(file_format, sql, **params):
    return b"".join(stream(connection, connection.sql(sql, params=params), file_format)).decode()


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "  =1", "\t=1", "\n=1"])
def test_a_formula_stays_text_in_values_and_headers(tmp_path, text):
    result = connection.sql("select $text, -5, -0.5, 'a=b'", params={"text": text})
    named = result.select(duckdb.SQLExpression("#1").alias(text), *(duckdb.SQLExpression(f"#{n}") for n in (2, 3, 4)))
    assert export(connection, named, Location(str(tmp_path / "out.csv"))) == 1
    with (tmp_path / "out.csv").open(newline="") as file:
        header, row = csv.reader(file)
    assert header[0] == f"'{text}"
    assert row == [f"'{text}", "-5", "-0.5", "a=b"]


@pytest.mark.parametrize("value", ["'=1'::enum('=1')", "'=1'::blob", "'=1'::variant", "union_value(text := '=1')"])
def test_a_formula_stays_text_whatever_its_type(value):
    assert streamed("csv", f"select {value} as v") == "v\n'=1\n"


@given(st.text("=+-@ \t\r\n\f1aé", min_size=1, max_size=4))
@settings(max_examples=60)
def test_only_what_a_spreadsheet_would_run_gets_an_apostrophe(text):
    is_formula = text[0] in "\t\r" or text.lstrip().startswith(tuple("=+-@"))
    _, (cell, _) = csv.reader(io.StringIO(streamed("csv", "select $text as text, 1 as n", text=text)))
    assert cell == printable(f"'{text}" if is_formula else text)


@given(st.text(st.characters(codec="utf-8") | st.sampled_from('\x1b\x9b\x7f\u202e"\\,\n')))
@settings(max_examples=60)
def test_any_text_is_safe_on_a_terminal_and_whole_in_json(text):
    as_json, as_csv = (streamed(name, "select $text as text, 1 as n", text=text) for name in ("json", "csv"))
    assert strict_json(as_json) == [{"text": text, "n": 1}]
    assert (printable(as_json), printable(as_csv)) == (as_json, as_csv)
    _, (cell, _) = csv.reader(io.StringIO(as_csv))
    assert cell in (printable(text), f"'{printable(text)}")


@given(st.lists(st.floats()), st.text('NaInfity-"\\ ,\n', max_size=12) | st.sampled_from(['"NaN', "-Infinity"]))
@settings(max_examples=60)
def test_json_has_null_for_nan_at_any_depth(numbers, text):
    sql = "select 'nan'::float as flat, {'a': $text, 'numbers': $numbers::varchar[]::double[], 'z': $text} as deep"
    finite = [number if math.isfinite(number) else None for number in numbers]
    assert strict_json(streamed("json", sql, text=text, numbers=[*map(repr, numbers)])) == [
        {"flat": None, "deep": {"a": text, "numbers": finite, "z": text}}
    ]


def test_a_stream_starts_before_the_query_ends_and_can_be_left():
    blocks = stream(connection, connection.sql("from range(1_000_000_000_000)"), "csv")
    assert next(blocks).startswith(b"range\n0\n1\n")
    blocks.close()
    assert connection.sql("select 1").fetchall() == [(1,)]


def test_a_stream_of_many_blocks_is_whole():
    rows = strict_json(streamed("json", "select range as n, 'é' as text from range(50_000)"))
    assert rows == [{"n": number, "text": "é"} for number in range(50_000)]


def test_no_control_slips_through_between_two_blocks():
    text = "é\u202e\x9b" * 9
    assert streamed("csv", "select $text as t from range(50_000)", text=text) == "t\n" + f"{printable(text)}\n" * 50_000


def test_a_failed_export_leaves_the_old_file(tmp_path):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(duckdb.Error):
        export(connection, connection.sql("select error('no') from range(9)"), Location(str(tmp_path / "out.csv")))
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


def test_parquet_is_left_exact(tmp_path):
    export(connection, connection.sql("select '=1', 'inf'::double"), Location(str(tmp_path / "out.PARQUET")))
    assert connection.read_parquet(str(tmp_path / "out.PARQUET")).fetchall() == [("=1", math.inf)]


def test_an_unknown_extension_is_refused():
    with pytest.raises(PipelineError, match=r"must end in \.parquet, \.csv"):
        format_of(Location("/out.xlsx"))
