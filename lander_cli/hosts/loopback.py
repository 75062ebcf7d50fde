"""What every page that lander serves on this machine shares: its socket, and who is let in."""

import base64
import hashlib
import re
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs

from lander_cli.errors import LanderError

PRIVATE = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_HERE = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")  # at any port, if it is forwarded


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=128)
    except (OSError, OverflowError) as error:
        cause = f"cannot be listened on ({getattr(error, 'strerror', error)})"
        raise LanderError(cause, f"port {port}", "Choose another with --port.") from None


def announce(address: str, on_ready: Callable[[str], None] | None, open_browser: bool) -> None:
    if on_ready:
        on_ready(address)
    if open_browser:  # which may not return until the browser is closed
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()


def is_admitted(
    token: str, query: str, hosts: Sequence[str], origins: Sequence[str], acts: bool
) -> bool:
    """Host guards against a name that is made to resolve here, and Origin against other sites.

    A request that `acts` must have an origin.
    """
    given = parse_qs(query).get("token", [""])[0].encode(errors="replace")
    return (
        len(hosts) == 1
        and bool(_HERE.fullmatch(hosts[0]))
        and (list(origins) == [f"http://{hosts[0]}"] or not (origins or acts))
        and secrets.compare_digest(given, token.encode())
    )


def policy_for(css: str, js: str) -> str:
    """Return a content security policy under which a page has only this style and this script."""
    style, script = (
        f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
        for text in (css, js)
    )
    return (
        f"default-src 'none'; style-src {style}; script-src {script}; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


class LoopbackServer(ThreadingHTTPServer):
    def __init__(self, port: int, handler: type["Handler"]) -> None:
        listener = listen(port)
        super().__init__(listener.getsockname(), handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.server_port = listener, listener.getsockname()[1]
        self.token = secrets.token_urlsafe(16)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser drops connections as it likes."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def answer(self, status: int, headers: dict[str, str], body: bytes) -> None:
        self.send_response(status)
        for header in (*headers.items(), ("Content-Length", str(len(body)))):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def body(self, most: int) -> bytes | None:
        """Return what was posted, or refuse it and return None if it is over `most` bytes."""
        if (length := self.headers.get("Content-Length", "")).isdecimal() and int(length) <= most:
            return self.rfile.read(int(length))
        self.send_error(413)
        return None
