"""Kinds of file that we do not read, known by their first bytes, so that a refusal can say what the file is."""

import re

from crawl_pipeline.errors import UnreadableError

_MOVE = "Move it out of the folder"
_SAVE = "Save it as .xlsx or CSV"
_UNPACK = "Unpack it, and put the crawl files in its place"

# The signature, what the file is, and what to do.
_KINDS = (
    (rb"filedesc://", "an ARC archive", "Convert it to WARC, for example with `warcio recompress`"),
    (rb'\{\s*"log"\s*:\s*\{\s*"(version|creator|browser|pages|entries)"', "a HAR file", "Convert it to WARC"),
    (rb"ZIM\x04", "a ZIM file", "Give the WARC that it was made from, or crawl the site"),
    (rb"\xd0\xcf\x11\xe0", "an .xls workbook, or another old or encrypted Office file", f"{_SAVE}, with no password"),
    (rb"PK\x03\x04.{26}mimetype.{0,64}application/vnd\.oasis\.", "an OpenDocument file, such as .ods", _SAVE),
    (rb"%PDF-", "a PDF", _MOVE),
    (rb"SQLite format 3\x00", "an SQLite database", "Export its table of pages as CSV"),
    (rb".{8}DUCK.\x00\x00\x00", "a DuckDB database", "Export its table of pages as Parquet"),
    (rb"7z\xbc\xaf\x27\x1c", "a 7z archive", _UNPACK),
    (rb"Rar!\x1a\x07", "a RAR archive", _UNPACK),
    (rb".{257}ustar(\x00|  \x00)", "a tar archive", _UNPACK),
    (rb"\xfd7zXZ\x00", "an xz file", _UNPACK),
    (rb"BZh[1-9]1AY&SY", "a bzip2 file", _UNPACK),
    (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", "a zstd file that is no WARC", _UNPACK),
    (rb"\x1f\x8b", "a gzip file inside a gzip file", _UNPACK),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP|II\*\x00|MM\x00\*|.{4}ftyp(avif|heic)", "an image", _MOVE),
    (rb"(?i)(\s*<[?!][^>]*>)*\s*<svg\b", "an image", _MOVE),
    (rb"(?i)(\s*<[?!][^>]*>)*\s*<(urlset|sitemapindex)\b", "an XML sitemap", f"{_MOVE}, and crawl the URLs in it"),
    (rb"(?i)(\s*<[?!][^>]*>)*\s*<(!doctype html|html|head|body)\b", "an HTML page", f"{_MOVE}, or crawl to a WARC"),
    (rb"\s*<\?xml\b", "an XML document", f"{_MOVE}, or save its table as CSV"),
)


def refuse_foreign(start: bytes) -> None:
    """Raises UnreadableError if a file's first bytes, after any gunzipping, show one of these kinds."""
    for signature, kind, advice in _KINDS:
        if re.match(signature, start.removeprefix(b"\xef\xbb\xbf"), re.DOTALL):
            raise UnreadableError(f"it is {kind}, which crawl-pipeline does not read. {advice}.")
