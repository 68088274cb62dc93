"""Real crawls to measure on: Debian's documentation packages, served on loopback and crawled by wget."""

import subprocess
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.harness import cached

# name -> (package, the folder in it to serve)
PACKAGES = {
    "openjdk": ("openjdk-17-doc", "usr/share/doc"),
    "python": ("python3.11-doc", "usr/share/doc/python3.11/html"),
    "handbook": ("debian-handbook", "usr/share/doc/debian-handbook/html"),
    "cmake": ("cmake-doc", "usr/share/doc/cmake-data/html"),
}


class _Pages(SimpleHTTPRequestHandler):
    """Answers as a proxy, so that the crawl holds the same URLs whatever the port."""

    protocol_version = "HTTP/1.1"
    wbufsize = 2**20  # one write an answer, or each would wait for a delayed ACK

    def translate_path(self, path: str) -> str:
        return super().translate_path("/" + path.split("/", 3)[-1] if "://" in path else path)

    def log_message(self, *_: object) -> None:
        pass


class _Server(ThreadingHTTPServer):
    def handle_error(self, *_: object) -> None:
        """wget closes connections as it pleases."""


def crawl(name: str) -> Path:
    return cached(name, partial(_make, name)) / "crawl.warc.gz"


def _make(name: str, folder: Path) -> None:
    package, served = PACKAGES[name]
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["apt-get", "download", package], cwd=scratch, check=True, capture_output=True)
        (archive,) = Path(scratch).glob("*.deb")
        subprocess.run(["dpkg-deb", "--extract", archive, scratch], check=True)
        with _Server(("127.0.0.1", 0), partial(_Pages, directory=str(Path(scratch, served)))) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            options = ["--quiet", "--recursive", "--level=inf", "--delete-after", "--no-warc-keep-log"]
            options += ["--reject=png,jpg,gif,svg,pdf,zip,gz,txt", f"--warc-file={folder / 'crawl'}"]
            options += ["--execute=robots=off", "--execute=no_proxy=", "--execute=use_proxy=on"]
            options += [f"--execute=http_proxy=http://127.0.0.1:{server.server_port}"]
            # Its exit status only says that some links are broken.
            subprocess.run(["wget", *options, f"http://{name}.example/"], cwd=scratch, check=False)
            server.shutdown()
