"""Helpers for the tests of every reader but the web archives'."""

import csv
import io
import json
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from crawl_pipeline.extract.readers.base import Source, arrow_schema
from crawl_pipeline.extract.readers.exports import open_export
from crawl_pipeline.extract.wide import columns
from crawl_pipeline.extract.wide.interpreting import interpreted_fetches, interpreted_links
from crawl_pipeline.model.tables import RAW_LINKS, raw_fetches

A, B, C = (f"https://shop.test/{name}" for name in "abc")


class Read(NamedTuple):
    datasource: str
    fetches: list
    links: list


def read_path(path, **columns):
    """A file's rows, with every raw column, interpreted. None for a side file."""
    reading = open_export(Source(path, columns))
    if reading is None:
        return None
    batches = list(reading.batches)
    fetches = [row for batch in batches for row in _whole_rows(batch.fetches, raw_fetches(()))]
    assert [row["position"] for row in fetches] == list(range(len(fetches)))
    assert all(row["url"] and row["outcome"] for row in fetches)
    return Read(reading.datasource, fetches, [row for batch in batches for row in _whole_rows(batch.links, RAW_LINKS)])


def _whole_rows(table, declared):
    if table is None:
        return []
    schema = arrow_schema(declared)
    assert [field.type for field in table.schema] == [schema.field(name).type for name in table.column_names]
    interpreted = interpreted_links if declared == RAW_LINKS else interpreted_fetches
    return interpreted(columns.declared(table, declared)).to_pylist()


def pick(rows, *names):
    return [tuple(row[name] for name in names) if len(names) > 1 else row[names[0]] for row in rows]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def as_json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def as_parquet(records, metadata=None):
    names = dict.fromkeys(name for record in records for name in record)
    table = pa.table({name: [record.get(name) for record in records] for name in names})
    file = io.BytesIO()
    pq.write_table(table.replace_schema_metadata(metadata), file)
    return file.getvalue()


def crawled(url, **fields):
    """A record as advertools writes it."""
    return {"url": url, "status": 200, "crawl_time": "2026-03-01 02:00:00", "download_latency": 0.1, **fields}


def report(url=A, lcp=1200.5, score=0.57, **fields):
    """A Lighthouse report."""
    return {
        "lighthouseVersion": "12.0.0",
        "requestedUrl": url,
        "mainDocumentUrl": url,
        "fetchTime": "2026-03-01T02:00:00.000Z",
        "audits": {"largest-contentful-paint": {"numericValue": lcp}},
        "configSettings": {"formFactor": "mobile"},
        "categories": {"performance": {"score": score}},
        **fields,
    }
