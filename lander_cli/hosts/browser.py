"""Replays a browser game in headless Chromium. Its files come from the disk, and not a network."""

import json
import os
import re
import shutil
import sys
from base64 import b64decode
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from lander_cli.hosts.browser_lines import PageLines
from lander_cli.hosts.site import Site

_ORIGIN = "http://localhost"
_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
# This list replaces Playwright's, so it repeats those that reach out or hold back a picture.
_UNWANTED = (
    "MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,PreconnectToSearch,AimEnabled,"
    "LensOverlay,Translate,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PaintHolding,"
    # A process for the address bar, a spare one, and a new frame for each replay.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,RenderDocument"
)
_LANGUAGE = re.compile(r"[a-z]{2,3}(-\w+)*", re.I)  # WebKit may say "C", which Chromium refuses
_FLAGS = [
    f"--disable-features={_UNWANTED}",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--autoplay-policy=no-user-gesture-required",
    "--disable-accelerated-2d-canvas",
    "--enable-unsafe-swiftshader",  # WebGL without a GPU
]


class Replayer:
    def __init__(self, browser: Any, site: Site) -> None:
        self._browser, self._site = browser, site
        self._page: Any = None
        self._machine: dict[str, Any] | None = None  # the page's, if it can be used again

    def start(self, setup: dict[str, Any], drawn: bool, lines: str | None) -> None:
        locale = setup.get("locale", "")
        machine = {
            "viewport": _size(setup["size"]),
            "screen": _size(setup.get("screen") or setup["size"]),
            "device_scale_factor": setup.get("scale", 1),
            "user_agent": setup.get("agent"),
            "timezone_id": setup.get("zone", "UTC"),
            "locale": locale if _LANGUAGE.fullmatch(locale) else "en-US",
            "has_touch": setup.get("touch", False),
        }
        if (
            machine == self._machine
            and self._page.viewport_size == machine["viewport"]
            and not lines
        ):
            self._wipe()
        else:
            self._open(machine)
        self._machine = None if lines else machine
        given = json.dumps(json.dumps({"setup": setup, "drawn": drawn}))
        script = {"source": f"window.__landerReplay = JSON.parse({given})"}
        self._script = self._session.send("Page.addScriptToEvaluateOnNewDocument", script)
        self._setup, self._drawn = setup, drawn
        self._played: list[Any] = []
        self._lines, self._meter = lines, PageLines(self._page) if lines else None
        self._page.goto(f"{_ORIGIN}/{setup['page'].lstrip('/')}", timeout=0)

    def play(self, frames: list[Any]) -> list[str]:
        """Return a report on each frame. Drawing is turned on for a game that reads its pixels."""
        reports = self._reports(frames)
        if reports is None:
            earlier = self._played
            self.start(self._setup, True, self._lines)
            reports = (self._reports([*earlier, *frames]) or [])[len(earlier) :]
            self._played = earlier
        self._played += [] if self._drawn else frames
        return reports

    def write_lines(self) -> None:
        if self._lines and self._meter:
            Path(self._lines).write_text(json.dumps(self._meter.taken()))

    def picture(self, path: str) -> None:
        area = self._page.evaluate("__lander.area()") | {"scale": self._setup.get("scale", 1)}
        shot = self._session.send(
            "Page.captureScreenshot", {"clip": area, "optimizeForSpeed": True}
        )
        Path(path).write_bytes(b64decode(shot["data"]))

    def _open(self, machine: dict[str, Any]) -> None:
        if self._page:
            self._page.context.close()
        context = self._browser.new_context(**machine, service_workers="block")
        context.route("**/*", self._serve)
        self._page = context.new_page()
        self._session = context.new_cdp_session(self._page)
        self._session.send("Page.enable")

    def _wipe(self) -> None:
        """Forget the last replay. A new page would take five times as long."""
        self._session.send("Page.removeScriptToEvaluateOnNewDocument", self._script)
        self._page.goto("about:blank", timeout=0)
        self._session.send("Storage.clearDataForOrigin", {"origin": _ORIGIN, "storageTypes": "all"})
        self._session.send("Page.resetNavigationHistory")

    def _reports(self, frames: list[Any]) -> list[str] | None:
        reports: list[str] = []
        size = None
        sizes = [
            size := next((e["size"] for e in events if "size" in e), size) for _, events in frames
        ]
        for size, run in groupby(sizes):
            if size:
                self._page.set_viewport_size(_size(size))
            part = frames[len(reports) :][: len(list(run))]
            text = self._page.evaluate("text => __lander.play(text)", json.dumps(part))
            if text is None:
                return None
            reports += text.split("\n")
        return reports

    def _serve(self, route: Any) -> None:
        if not route.request.url.startswith(f"{_ORIGIN}/"):
            route.abort()
            return
        path, is_page = urlsplit(route.request.url).path, route.request.is_navigation_request()
        status, headers, body = self._site.answer(path, is_page)
        route.fulfill(status=status, headers=headers, body=body)


def _size(size: list[int]) -> dict[str, int]:
    return {"width": size[0], "height": size[1]}


def _say(*lines: str) -> None:
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))
    sys.stdout.buffer.flush()


def main(_: str, game: str, watch: str = "") -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # Playwright's own build starts sooner than a full browser.
        own = os.path.exists(playwright.chromium.executable_path)
        program = None if own else next(filter(None, map(shutil.which, _NAMES)), None)
        if not (own or program):
            remedy = "Put it on the PATH, or run `playwright install chromium`."
            _say(json.dumps({"error": "needs Chromium", "remedy": remedy}))
            return
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        replayer = Replayer(browser, Site(Path(game).parent, Path(watch) if watch else None))
        _say("{}")
        for request in map(json.loads, sys.stdin.buffer):
            if "start" in request:
                replayer.start(request["start"], request["drawn"], request.get("lines"))
            elif "frames" in request:
                _say(*replayer.play(request["frames"]))
            elif "lines" in request:
                replayer.write_lines()
                _say("{}")
            else:
                replayer.picture(request["picture"])
                _say("{}")
