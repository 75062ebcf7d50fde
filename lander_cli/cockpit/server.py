"""Serves the page and its WebSocket on loopback, to whoever has the token."""

import asyncio
import json
import logging
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from socket import socket
from typing import Any

from pydantic import ValidationError
from websockets import http11
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from lander_cli.cockpit.messages import MESSAGE
from lander_cli.cockpit.page import page
from lander_cli.cockpit.session import Session
from lander_cli.hosts.loopback import PRIVATE, is_admitted, listen

MAX_MESSAGE = 1024  # bytes
_LONGEST_HEADER = 1 << 20  # bytes; a browser sends the cookies of every program on localhost
PERIOD = 1 / 60  # seconds between pictures
_UNANSWERED = 3  # the most pictures on their way; a page that has stalled holds the flight up
_PATIENCE = 1  # seconds for a page to take its leave
_REPLACED = "It is now open in another tab. Reload to fly here."
_FINISHED, _UNKNOWN = "Finished. You can close this tab.", "That message is unknown."
_FAILED = "lander fly has failed. Its terminal says why."
_REQUESTS = ("tune", "save_tuning", "finish")  # the page waits for the status that follows each

# A stray connection is harmless, but the library would print its traceback.
_QUIET = logging.Logger("lander fly", logging.CRITICAL)


@contextmanager
def _long_headers() -> Iterator[None]:
    """The library has only one limit, for the whole process."""
    usual = http11.MAX_LINE_LENGTH
    http11.MAX_LINE_LENGTH = max(usual, _LONGEST_HEADER)
    try:
        yield
    finally:
        http11.MAX_LINE_LENGTH = usual


class Server:
    """One page flies at a time. A new one takes over, so that reloading works."""

    def __init__(self, session: Session, port: int = 0) -> None:
        self._session, self._port, self._token = session, port, secrets.token_urlsafe(16)
        self._html, self._policy = page()
        self._pilot: ServerConnection | None = None
        self._unanswered = 0  # pictures
        self._requests = 0  # from this page
        self._fault: Exception | None = None
        self.done = asyncio.Event()

    async def run(self, on_ready: Callable[[str], None]) -> None:
        """Serve until `done` is set. `on_ready` is called with the address."""
        with listen(self._port) as listener, _long_headers():
            await self._serve(listener, on_ready)
        if self._fault:
            raise self._fault

    async def _serve(self, listener: socket, on_ready: Callable[[str], None]) -> None:
        async with serve(
            self._attend,
            sock=listener,
            process_request=self._admit,
            compression=None,
            max_size=MAX_MESSAGE,
            server_header=None,
            open_timeout=2,  # a browser's spare connections would hold up the end for so long
            close_timeout=_PATIENCE,
            ping_interval=None,  # on loopback, a peer that dies closes its socket
            logger=_QUIET,
        ):
            on_ready(f"http://127.0.0.1:{listener.getsockname()[1]}/?token={self._token}")
            await self.done.wait()
            self._session.leave(for_good=True)
            if self._pilot:
                await self._dismiss(self._pilot, _FINISHED)

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        """Return the page, or a refusal, or None to open the WebSocket."""
        path, _, query = request.path.partition("?")
        hosts, origins = request.headers.get_all("Host"), request.headers.get_all("Origin")
        if not is_admitted(self._token, query, hosts, origins, acts=path == "/socket"):
            return connection.respond(HTTPStatus.FORBIDDEN, "Use the address that was printed.\n")
        if path == "/socket":
            return None
        if path != "/":
            return connection.respond(HTTPStatus.NOT_FOUND, "There is only one page.\n")
        response = connection.respond(HTTPStatus.OK, self._html)
        del response.headers["Content-Type"]
        # A policy cannot name an IPv6 host, and some browsers leave WebSockets out of 'self'.
        policy = f"{self._policy}; frame-ancestors 'none'; connect-src 'self' ws://{hosts[0]}"
        page_headers = {
            "Content-Type": "text/html; charset=utf-8",
            "Content-Security-Policy": policy,
        }
        response.headers.update(page_headers | PRIVATE)
        return response

    async def _attend(self, connection: ServerConnection) -> None:
        before, self._pilot = self._pilot, connection
        self._unanswered = self._requests = 0
        self._session.leave()
        try:
            async with asyncio.TaskGroup() as tasks:
                if before:
                    tasks.create_task(self._dismiss(before, _REPLACED))
                painting = tasks.create_task(self._paint(connection))
                await self._listen(connection)
                painting.cancel()
        except* Exception as faults:  # of our own: end the command, and let it save what it can
            self._fault = faults.exceptions[0]
            self.done.set()
            await self._dismiss(connection, _FAILED)
        if self._pilot is connection:
            self._pilot = None
            self._session.leave(for_good=self.done.is_set())

    async def _listen(self, connection: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            async for text in connection:
                if self._pilot is not connection or self.done.is_set():
                    continue
                try:
                    message = MESSAGE.validate_json(text)
                except ValidationError:
                    await self._dismiss(connection, _UNKNOWN, CloseCode.POLICY_VIOLATION)
                    return
                self._requests += message.type in _REQUESTS
                if message.type == "drawn":
                    self._unanswered = max(self._unanswered - 1, 0)
                elif message.type != "finish":
                    self._session.handle(message)
                elif self._session.leave(for_good=True):  # or else the disk must be seen to
                    self.done.set()

    async def _paint(self, connection: ServerConnection) -> None:
        session, told, shown = self._session, None, None
        last = due = time.perf_counter()
        with suppress(ConnectionClosed):
            while self._pilot is connection and not self.done.is_set():
                if (layout := session.layout) != shown:
                    await connection.send(json.dumps(shown := layout))
                if self._unanswered < _UNANSWERED:
                    now = time.perf_counter()
                    picture, last = session.tick(now - last), now
                    if picture:
                        self._unanswered += 1
                        await connection.send(picture)
                if (status := self._status()) != told:
                    await connection.send(json.dumps(told := status))
                # A late picture is made up for, but never more than one.
                due = max(due + PERIOD, time.perf_counter() - PERIOD)
                await asyncio.sleep(max(due - time.perf_counter(), 0.0005))

    def _status(self) -> dict[str, Any]:
        return self._session.status() | {"requests": self._requests}

    async def _dismiss(
        self, connection: ServerConnection, reason: str, code: int = CloseCode.NORMAL_CLOSURE
    ) -> None:
        """Tell a page what was saved last, and close it. Abort one that has stopped reading."""
        try:
            async with asyncio.timeout(_PATIENCE):
                with suppress(ConnectionClosed):
                    await connection.send(json.dumps(self._status()))
                await connection.close(code, reason)
        except TimeoutError:
            connection.transport.abort()
