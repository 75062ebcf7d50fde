"""A headless Chromium that is told what to do, and reports nothing unless it is asked.

Playwright has the browser send it a copy of every WebSocket message. For 60 pictures a second that
takes a fifth of a core, which no player's browser spends.
"""

import json
import os
import subprocess
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from websockets.sync.client import connect

from tests.cockpit.visiting import CHROMIUM, NO_BROWSER

_FLAGS = (
    *("--headless", "--disable-gpu", "--no-first-run", "--remote-debugging-port=0"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
)


def _awaited(find, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "Chromium does not answer"
        time.sleep(0.05)
    return found


class Tab:
    def __init__(self, socket):
        self._socket, self._numbers = socket, count(1)

    def tell(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(30))).get("id") != number:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def evaluate(self, expression):
        answer = self.tell("Runtime.evaluate", expression=expression, returnByValue=True)
        return answer["result"].get("value")

    def wait_for(self, expression):
        _awaited(lambda: self.evaluate(expression))

    def key(self, code, down=True):
        self.tell("Input.dispatchKeyEvent", type="keyDown" if down else "keyUp", code=code)


@contextmanager
def tab(address, script, width, height):
    """In a browser of its own. The script runs before the page's."""
    assert CHROMIUM, NO_BROWSER
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [CHROMIUM, *_FLAGS, f"--user-data-dir={profile}", "about:blank"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as browser:
            try:
                file = Path(profile, "DevToolsActivePort")
                port = _awaited(lambda: file.exists() and file.read_text().split())[0]
                with connect(_awaited(lambda: _page_address(port)), proxy=None) as socket:
                    page, size = Tab(socket), {"width": width, "height": height, "mobile": False}
                    page.tell("Emulation.setDeviceMetricsOverride", deviceScaleFactor=1, **size)
                    page.tell("Page.enable")
                    page.tell("Page.addScriptToEvaluateOnNewDocument", source=script)
                    page.tell("Page.navigate", url=address)
                    yield page
            finally:
                browser.terminate()


def _page_address(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/json") as answer:
        pages = [target for target in json.load(answer) if target["type"] == "page"]
    return pages and pages[0]["webSocketDebuggerUrl"]
