"""A browser game's folder as a web site, which is the same for recording and for replaying."""

import mimetypes
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

OWN = "/__lander/"
# What is played must be what can be replayed, so the page never reaches another address.
POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'self'"
_DOCTYPE = re.compile(rb"(\xef\xbb\xbf)?(\s*(<!--.*?-->\s*)*<!doctype[^>]*>)?", re.I | re.S)
_TYPES = mimetypes.MimeTypes()  # Python's own table, since a system's may call a script text/plain
_TYPES.add_type("text/javascript", ".mjs")


class Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


class Site(NamedTuple):
    folder: Path
    watch: Path | None

    def answer(self, path: str, is_page: bool) -> Answer:
        """Hidden files, and links that lead out of the folder, are not served."""
        own = {"shim.js": Path(__file__).with_name("shim.js"), "watch.js": self.watch}
        try:
            file = own.get(path.removeprefix(OWN)) or self._file(unquote(path))
            body = file.read_bytes()
        except (OSError, ValueError):
            return Answer(404, {"Content-Type": "text/plain"}, b"The game has no such file.")
        kind = _TYPES.guess_type(path if path.startswith(OWN) else file.name)[0]
        if is_page and kind == "text/html":
            scripts = "".join(
                f'<script src="{OWN}{name}"{" defer" * (name == "watch.js")}></script>'
                for name in own
                if own[name]
            )
            at = len(match[0]) if (match := _DOCTYPE.match(body)) else 0
            body = body[:at] + scripts.encode() + body[at:]
        headers = {
            "Content-Type": kind or "application/octet-stream",
            "Content-Security-Policy": POLICY,
            "Cache-Control": "no-store" if is_page else "no-cache",
        }
        return Answer(200, headers, body)

    def _file(self, path: str) -> Path:
        file = (self.folder / path.lstrip("/")).resolve()
        if any(part.startswith(".") for part in file.relative_to(self.folder).parts):
            raise FileNotFoundError
        return file / "index.html" if file.is_dir() else file
