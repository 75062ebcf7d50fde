"""A real `lander fly` process, and a real browser at its page."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
NO_BROWSER = "needs Chromium: put it on PATH, or name it in CHROMIUM"


@contextmanager
def cockpit(*arguments, **options):
    """Yields the process, with the address that it printed as its `address`."""
    command = [sys.executable, "-m", "lander_cli", "fly", *map(str, arguments), "--no-open"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **options) as process:
        try:
            stream = process.stderr if "--json" in arguments else process.stdout
            process.address = stream.readline().strip()
            assert process.address.startswith("http"), process.address + process.stderr.read()
            yield process
        finally:
            process.kill()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        yield browser
        browser.close()


def in_phase(page, phase):
    page.wait_for_selector(f"body[data-phase={phase}]")
