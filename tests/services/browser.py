"""The system's Chromium, with its own traffic turned off."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_DISABLED = ("gpu", "quic", "background-networking", "component-update", "sync")


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need chromium on PATH"
    flags = ["--no-first-run", *(f"--disable-{name}" for name in _DISABLED)]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=flags) as browser:
        yield browser
