"""Just enough WARC to record what a crawler asked and was answered."""

import base64
import gzip
import hashlib
import uuid
from collections.abc import Mapping
from datetime import datetime
from http import HTTPStatus
from urllib.parse import urlsplit


def exchange(url: str, when: datetime, status: int, headers: Mapping[str, str], body: bytes) -> bytes:
    """A request record and its response record, each a gzip member."""
    parts = urlsplit(url)
    target = parts.path + (f"?{parts.query}" if parts.query else "")
    request = _head(f"GET {target} HTTP/1.1", {"Host": parts.netloc, "User-Agent": "demo-crawler/1.0"})
    response = _head(f"HTTP/1.1 {status} {HTTPStatus(status).phrase}", {**headers, "Content-Length": str(len(body))})
    digest = base64.b32encode(hashlib.sha1(body, usedforsecurity=False).digest()).decode()
    about_response = {"WARC-Concurrent-To": _record_id("request", url, when), "WARC-Payload-Digest": f"sha1:{digest}"}
    return _record("request", url, when, {}, request) + _record("response", url, when, about_response, response + body)


def _record(kind: str, url: str, when: datetime, extra: Mapping[str, str], block: bytes) -> bytes:
    headers = {
        "WARC-Type": kind,
        "WARC-Record-ID": _record_id(kind, url, when),
        "WARC-Date": f"{when:%Y-%m-%dT%H:%M:%SZ}",
        "WARC-Target-URI": url,
        **extra,
        "Content-Type": f"application/http;msgtype={kind}",
        "Content-Length": str(len(block)),
    }
    return gzip.compress(_head("WARC/1.1", headers) + block + b"\r\n\r\n", compresslevel=6, mtime=0)


def _record_id(kind: str, url: str, when: datetime) -> str:
    return f"<{uuid.uuid5(uuid.NAMESPACE_URL, f'{kind} {url} {when}').urn}>"


def _head(first_line: str, headers: Mapping[str, str]) -> bytes:
    return "\r\n".join([first_line, *(f"{name}: {value}" for name, value in headers.items()), "", ""]).encode()
