"""Receivers of alerts on loopback. Each is a context manager, and its `url` goes under [alerts]."""

import email
import email.policy
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.services.servers import free_ports

SECRET = "s3cr3t-t0ken"


class Webhook:
    """Answers `status` to the next `failures` requests and 200 after that, each after `delay` seconds.

    `requests` holds the headers and JSON of every request, and `delivered` the JSON of those answered 200.
    """

    def __init__(self, failures=0, status=503, delay=0):
        self.failures, self.status, self.delay = failures, status, delay
        self.requests, self.delivered = [], []
        hook, lock = self, threading.Lock()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                with lock:
                    hook.requests.append((self.headers, body))
                    fails = hook.failures > 0
                    if fails:
                        hook.failures -= 1
                    else:
                        hook.delivered.append(body)
                time.sleep(hook.delay)
                self.send_response(hook.status if fails else 200)
                self.send_header("Content-Length", "2")
                self.end_headers()
                self.wfile.write(b"ok")

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/{SECRET}"

    @property
    def alerts(self):
        """(site, day, names of the problems) of each alert delivered, alone or in a digest."""
        return [
            (alert["site"], alert["day"], [problem["name"] for problem in alert["problems"]])
            for message in self.delivered
            for alert in message["alerts"]
        ]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class Mailbox:
    """An SMTP server. `messages` holds each mail as an email.message.EmailMessage, and `recipients` whom it was for."""

    def __init__(self):
        self.messages, self.recipients = [], []
        self._controller = Controller(self, hostname="127.0.0.1", port=free_ports(1)[0], server_hostname="localhost")
        self.url = f"mailto://127.0.0.1:{self._controller.port}?from=crawl@example.com&to=team@example.com"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        self.recipients += envelope.rcpt_tos
        return "250 OK"

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()
