"""A real `lander fly` process, and a real browser at its page."""

import json
import os
import shutil
import socket
import socketserver
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from itertools import groupby
from select import select
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

import lander_cli as lander

_NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
NO_BROWSER = "needs Chromium: put it on PATH, or name it in CHROMIUM"


def cockpit(*arguments, **options):
    return serving("fly", *arguments, **options)


@contextmanager
def serving(*arguments, **options):
    """Yields the process, with the address that it printed as its `address`."""
    command = [sys.executable, "-m", "lander_cli", *map(str, arguments), "--no-open"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **options) as process:
        try:
            stream = process.stderr if "--json" in arguments else process.stdout
            process.address = stream.readline().strip()
            assert process.address.startswith("http"), process.address + process.stderr.read()
            yield process
        finally:
            process.kill()


def post(address, paths, flips=False, edition=1, **headers):
    """Press Accept on a page of `lander review`."""
    origin = address.partition("/?")[0]
    body = json.dumps({"edition": edition, "paths": paths, "flips": flips}).encode()
    request = urllib.request.Request(
        address.replace("/?", "/accept?"), body, {"Origin": origin} | headers
    )
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return json.load(answer)
    except urllib.error.HTTPError as error:
        with error:
            return error.code


@contextmanager
def forwarded(address):
    """Yields the same address at another port, as `ssh -L` gives it."""
    target = urlsplit(address)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection((target.hostname, target.port)) as far:
                ends = {self.request: far, far: self.request}
                while data := (ready := select(ends, [], [])[0][0]).recv(65536):
                    ends[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{relay.server_address[1]}/?{target.query}"
        finally:
            relay.shutdown()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        yield browser
        browser.close()


def in_phase(page, phase):
    page.wait_for_selector(f"body[data-phase={phase}]")


def fly_on(page):
    """More pictures than can be on their way, so some were made after all that went before."""
    page.evaluate(
        """async () => {
          const enough = pictures + 8;
          while (pictures < enough) await new Promise((go) => setTimeout(go, 5));
        }"""
    )


def touch(page, *buttons):
    """Put a finger on each of the buttons with these labels, or lift them all."""
    boxes = [page.get_by_role("button", name=name, exact=True).bounding_box() for name in buttons]
    points = [{"x": b["x"] + 20, "y": b["y"] + 20, "id": i} for i, b in enumerate(boxes)]
    if not hasattr(page, "devtools"):
        page.devtools = page.context.new_cdp_session(page)
    event = {"type": "touchStart" if buttons else "touchEnd", "touchPoints": points}
    page.devtools.send("Input.dispatchTouchEvent", event)


def saved_by(process):
    path = next(line for line in process.stdout if line.startswith("wrote "))[6:].strip()
    return lander.load(path)


def stretches(flight, *controls):
    """Each setting of these controls, in turn."""
    rows = zip(*(flight.outline[name].tolist() for name in controls), strict=True)
    return [held for held, _ in groupby(rows)]


def labels(page):
    return page.locator(".thumb button").evaluate_all("all => all.map((b) => b.ariaLabel)")


def on_screen(page, selector):
    """Return the box of each match, once it is seen to be wholly inside the window."""
    window, boxes = page.viewport_size, [e.bounding_box() for e in page.locator(selector).all()]
    assert boxes
    for box in boxes:
        assert 0 <= box["x"] <= box["x"] + box["width"] <= window["width"] + 0.5
        assert 0 <= box["y"] <= box["y"] + box["height"] <= window["height"] + 0.5
    return boxes
