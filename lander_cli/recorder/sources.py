"""Where the reports of a game that is being played come from: its window, or its page."""

import queue
import secrets
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Protocol
from urllib.parse import parse_qs, quote, urlsplit

from lander_cli.backends.games.attempt import report_in
from lander_cli.backends.games.program import GameProgram
from lander_cli.hosts.loopback import Handler, LoopbackServer
from lander_cli.hosts.site import OWN, Site
from lander_cli.workers import children

MAX_MEGABYTES = 50  # in one message from a page
_SECONDS_TO_RELOAD = 1.5  # after which a page that has gone is taken to be closed
_SECONDS_FOR_THE_REST = 0.25  # in which a page sends the frames that it has so far

Reports = Iterator[tuple[str, dict[str, Any]]]  # each with the run of the game that it is from


class Source(Protocol):
    def reports(self) -> Reports:
        """Yield them until the game has ended, or until `stop`."""

    def stop(self) -> None: ...

    def close(self) -> None: ...


class WindowSource:
    def __init__(self, program: GameProgram) -> None:
        program.require_libraries()
        self._program = program
        self._process = children.start(
            program.words(), env=program.environment(), stdout=subprocess.PIPE
        )
        self._stopped = False

    def reports(self) -> Reports:
        assert self._process.stdout
        for line in self._process.stdout:
            if line.endswith(b"\n"):
                yield "", (report := report_in(line, self._program))
                if "left" in report:
                    with suppress(subprocess.TimeoutExpired):
                        self._process.wait(_SECONDS_TO_RELOAD)
                    return
        if (status := self._process.wait()) and not self._stopped:
            raise self._program.error(
                f"crashed, with status {status}", "See what it printed above."
            )

    def stop(self) -> None:
        self._stopped = True
        children.kill(self._process)

    def close(self) -> None:
        with self._process:
            self.stop()


class PageSource(LoopbackServer):
    """Serves the game on loopback. The printed address sets a cookie, which all else needs."""

    def __init__(self, program: GameProgram, port: int) -> None:
        super().__init__(port, _Handler)
        self._program, self._until = program, float("inf")
        self.site, self.page = (
            Site(program.file.parent, program.watch),
            f"/{quote(program.file.name)}",
        )
        self.address = f"http://127.0.0.1:{self.server_port}{OWN}start?token={self.token}"
        self.parts: queue.SimpleQueue[tuple[str, int, bytes]] = queue.SimpleQueue()
        self.present: set[object] = set()  # the request that each open page keeps waiting
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def reports(self) -> Reports:
        early: dict[str, dict[int, bytes]] = defaultdict(dict)  # parts may overtake each other
        taken: dict[str, int] = defaultdict(int)
        closed_at = float("inf")
        while True:
            try:
                session, number, body = self.parts.get(timeout=0.05)
                early[session][number] = body
            except queue.Empty:
                session = ""
            while taken[session] in early[session]:
                for line in filter(None, early[session].pop(taken[session]).split(b"\n")):
                    yield session, report_in(line, self._program)
                taken[session] += 1
            closed = any(taken.values()) and not self.present
            closed_at = min(closed_at, time.monotonic()) if closed else float("inf")
            if time.monotonic() > min(self._until, closed_at + _SECONDS_TO_RELOAD) and not session:
                return

    def stop(self) -> None:
        self._until = time.monotonic() + _SECONDS_FOR_THE_REST

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(Handler):
    server: PageSource

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        token = parse_qs(address.query).get("token", [""])[0]
        if address.path == f"{OWN}start" and self._is_token(token):
            cookie = f"{self._cookie}={token}; Path=/; HttpOnly; SameSite=Lax"
            self.answer(303, {"Location": self.server.page, "Set-Cookie": cookie}, b"")
        elif self._is_admitted():
            self.answer(
                *self.server.site.answer(
                    address.path, "text/html" in self.headers.get("Accept", "")
                )
            )

    def do_POST(self) -> None:
        address = urlsplit(self.path)
        query = {key: values[0] for key, values in parse_qs(address.query).items()}
        if not self._is_admitted() or (body := self.body(MAX_MEGABYTES * 10**6)) is None:
            return
        if address.path == f"{OWN}presence":
            self._attend()
            return
        if known := address.path == f"{OWN}frames" and query.get("part", "").isdecimal():
            self.server.parts.put((query.get("session", "?"), int(query["part"]), body))
        self.answer(204 if known else 404, {}, b"")

    def _attend(self) -> None:
        """Begin an answer that never ends, and wait for the page to hang up."""
        self.server.present.add(self)
        try:
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Connection", "close")
            self.end_headers()
            self.rfile.read(1)
        finally:
            self.server.present.discard(self)

    @property
    def _cookie(self) -> str:
        return f"lander-{self.server.server_port}"  # ports share their cookies

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), self.server.token.encode())

    def _is_admitted(self) -> bool:
        """Another page on this machine is sent the cookie too, so its origin must be this one."""
        pairs = (each.strip().partition("=") for each in self.headers.get("Cookie", "").split(";"))
        own = self.headers.get("Origin") in (None, f"http://{self.headers.get('Host')}")
        own &= self.headers.get("Sec-Fetch-Site") in (None, "none", "same-origin") or (
            self.command == "GET" and self.headers.get("Sec-Fetch-Dest") == "document"
        )
        if own and any(name == self._cookie and self._is_token(value) for name, _, value in pairs):
            return True
        self.send_error(403, "Use the address that was printed")
        return False
