"""Stands between the pipeline and the tests' own S3 server, to count its traffic and to stage an outage."""

import http.client
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import unquote


class Exchange(NamedTuple):
    method: str
    path: str
    bytes_fetched: int


class Relay(ThreadingHTTPServer):
    def __init__(self, s3_port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.s3_port = s3_port
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.log = []
        self.is_down = False
        self.goes_down_at = lambda method, path: False  # half-way through that request's body, and stays down
        self.cuts_answer = lambda method, path: False
        self.loses_answer = lambda method, path: False
        self.refuses = lambda method, path: None  # or a status and S3's code for it
        self.delays_answer = lambda method, path: 0  # in seconds


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        relay, path = self.server, unquote(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.close_connection = True
        if relay.is_down:
            return
        if refusal := relay.refuses(self.command, path):
            content = f"<Error><Code>{refusal[1]}</Code><Message>Staged</Message></Error>".encode()
            self.send_response_only(refusal[0])
            self.send_header("Content-Length", len(content))
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(content)
            return
        with closing(http.client.HTTPConnection("127.0.0.1", relay.s3_port)) as upstream, suppress(ConnectionError):
            headers = {name: value for name, value in self.headers.items() if name.lower() != "expect"}
            if relay.goes_down_at(self.command, path):
                relay.is_down = True
                upstream.request(self.command, self.path, body[: len(body) // 2], headers)
                return
            upstream.request(self.command, self.path, body, headers)
            answer = upstream.getresponse()
            content = answer.read()
            relay.log.append(Exchange(self.command, path, len(content)))
            time.sleep(relay.delays_answer(self.command, path))
            if relay.loses_answer(self.command, path):
                return
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                if name.lower() != "transfer-encoding":
                    self.send_header(name, value)
            if answer.getheader("Content-Length") is None:
                self.send_header("Content-Length", len(content))
            self.end_headers()
            self.close_connection = relay.cuts_answer(self.command, path)
            self.wfile.write(content[: len(content) // 2] if self.close_connection else content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def handle(self):
        with suppress(ConnectionError):
            super().handle()


@contextmanager
def relay_to(s3_port):
    with Relay(s3_port) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
