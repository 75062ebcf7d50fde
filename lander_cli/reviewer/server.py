"""Serves a desk's page on loopback, to whoever has the token."""

import json
import queue
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from lander_cli.errors import LanderError
from lander_cli.hosts.loopback import PRIVATE, Handler, LoopbackServer, is_admitted
from lander_cli.reviewer.desk import Desk

MAX_MEGABYTES = 10  # of a request
# Under `no-referrer`, some browsers send a POST's origin as "null".
_HEADERS = PRIVATE | {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}


class _Acceptance(BaseModel, strict=True):
    edition: int
    paths: list[str]
    flips: bool


class Server(LoopbackServer):
    """Requests are read in threads, but the desk's work is done in turn by the one in `attend`."""

    def __init__(self, desk: Desk, port: int) -> None:
        super().__init__(port, _Handler)
        self.desk, self.address = desk, f"http://127.0.0.1:{self.server_port}/?token={self.token}"
        self._work: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()

    def attend(self) -> None:
        """Go on until a signal ends it."""
        while True:
            with suppress(queue.Empty):
                work, done = self._work.get(timeout=0.2)  # Windows hears Ctrl-C only between waits
                try:
                    done.set_result(work())
                except LanderError as error:
                    done.set_exception(error)

    def ask(self, work: Callable[[], Any]) -> Any:
        self._work.put((work, done := Future[Any]()))
        return done.result()


class _Handler(Handler):
    server: Server

    def do_GET(self) -> None:
        if not self._is_admitted("/", acts=False):
            return
        try:
            self._send(200, "text/html", self.server.ask(self.server.desk.page))
        except LanderError as error:
            self._send(500, "text/plain", f"{error}\n".encode(errors="replace"))

    def do_POST(self) -> None:
        if (
            not self._is_admitted("/accept", True)
            or (body := self.body(MAX_MEGABYTES * 10**6)) is None
        ):
            return
        try:
            asked = _Acceptance.model_validate_json(body)
        except ValidationError:
            self.send_error(400)
            return
        desk = self.server.desk
        refusals = self.server.ask(lambda: desk.accept(asked.edition, asked.paths, asked.flips))
        self._send(200, "application/json", json.dumps(refusals).encode())

    def _is_admitted(self, path: str, acts: bool) -> bool:
        hosts, origins = (self.headers.get_all(name, []) for name in ("Host", "Origin"))
        address = urlsplit(self.path)
        if not is_admitted(self.server.token, address.query, hosts, origins, acts):
            self.send_error(403, "Use the address that was printed")
        elif address.path != path:
            self.send_error(404)
        else:
            return True
        return False

    def _send(self, status: int, kind: str, body: bytes) -> None:
        self.answer(status, _HEADERS | {"Content-Type": f"{kind}; charset=utf-8"}, body)
