"""Which lines of a page's scripts have run, from Chromium's own coverage."""

import re
from typing import Any
from urllib.parse import unquote, urlsplit

from lander_cli.hosts.site import OWN

_CODE = re.compile(r"[^\s{}()\[\];,]")
_COMMENT = re.compile(r"\s*(//|/\*|\*)")


class PageLines:
    def __init__(self, page: Any) -> None:
        """Begin to measure. The page must not have loaded the game yet."""
        self._session = page.context.new_cdp_session(page)
        self._first_lines: dict[str, int] = {}  # a script within a page starts part of the way down
        self._session.on(
            "Debugger.scriptParsed",
            lambda s: self._first_lines.update({s["scriptId"]: s["startLine"]}),
        )
        for method in ("Debugger.enable", "Profiler.enable"):
            self._session.send(method)
        self._session.send("Debugger.setSkipAllPauses", {"skip": True})
        self._session.send("Profiler.startPreciseCoverage", {"callCount": True, "detailed": True})

    def taken(self) -> dict[str, dict[str, list[int]]]:
        files: dict[str, dict[str, list[int]]] = {}
        for script in self._session.send("Profiler.takePreciseCoverage")["result"]:
            address = urlsplit(script["url"])
            if address.scheme != "http" or address.path.startswith(OWN):
                continue
            asked = {"scriptId": script["scriptId"]}
            source = self._session.send("Debugger.getScriptSource", asked)["scriptSource"]
            # Offsets count UTF-16's units, of which a character beyond its first plane takes two.
            source = re.sub("[\U00010000-\U0010ffff]", "??", source)
            run = bytearray(len(source))
            ranges = [each for function in script["functions"] for each in function["ranges"]]
            for each in sorted(ranges, key=lambda each: (each["startOffset"], -each["endOffset"])):
                start, end = each["startOffset"], min(each["endOffset"], len(run))
                run[start:end] = bytes([each["count"] > 0]) * (end - start)
            lines = files.setdefault(unquote(address.path).lstrip("/"), {"code": [], "run": []})
            start = 0
            for number, line in enumerate(
                source.split("\n"), 1 + self._first_lines.get(script["scriptId"], 0)
            ):
                if _CODE.search(line) and not _COMMENT.match(line):
                    lines["code"].append(number)
                    lines["run"] += [number] * any(
                        run[start + m.start()] for m in _CODE.finditer(line)
                    )
                start += len(line) + 1
        return files
