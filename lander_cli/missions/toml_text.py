"""Parses TOML, first refusing what is over a limit, because parsing that could take minutes."""

import re
import tomllib
import unicodedata
from typing import Any

import numpy as np

from lander_cli.errors import LanderError
from lander_cli.kinds.terrain import MAX_POINTS

MAX_DEPTH = 32
_SHORT = 5000  # characters; so little text parses quickly, whatever it holds

# An unclosed string runs to the end, so that no search starts over.
_PROSE = (
    r"#.*"
    r'|"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'[^'\n]*+'?"
)


def parse_toml(text: str, source: str) -> dict[str, Any]:
    too_deep = LanderError(f"is nested deeper than the limit of {MAX_DEPTH}", source, "Flatten it.")
    if len(text) > _SHORT:
        bare = re.sub(_PROSE, "_", text)
        if _is_too_deep(bare):
            raise too_deep
        _check_points(bare, source)
    try:
        values = tomllib.loads(text)
    except ValueError as error:
        remedy = 'Correct the syntax: key = 1.5, or key = "text".'
        if pasted := re.search("[\xa0\u201c\u201d\u2212]", re.sub(_PROSE, "_", text)):
            name = unicodedata.name(pasted[0]).lower()
            remedy = f"It holds a {name}, as text from a web page may. Type the plain character."
        raise LanderError(f"is not valid TOML: {error}", source, remedy) from None
    except RecursionError:
        raise too_deep from None
    level: list[Any] = [values]
    for _ in range(MAX_DEPTH + 1):
        inner = (v for outer in level for v in (outer.values() if type(outer) is dict else outer))
        level = [value for value in inner if isinstance(value, dict | list)]
    if level:
        raise too_deep
    return values


def _is_too_deep(bare: str) -> bool:
    """In brackets, or in the parts of a dotted key."""
    marks = np.frombuffer(bare.encode(errors="replace"), np.uint8) | 0x20  # [ and ] to { and }
    brackets = marks[(marks == ord("{")) | (marks == ord("}"))]
    if np.cumsum(np.where(brackets == ord("{"), 1, -1)).max(initial=0) > MAX_DEPTH:
        return True
    return bool(re.search(rf"\.(?:[ \t]*+[\w-]++[ \t]*+\.){{{MAX_DEPTH}}}", bare))


def _check_points(bare: str, source: str) -> None:
    if bare.count("[") > MAX_POINTS and (opening := re.search(r"points\s*+=\s*+\[", bare)):
        closing = re.compile(r"\][\s,_]*+\]").search(bare, opening.end())
        if bare.count("[", opening.end(), closing.end() if closing else None) > MAX_POINTS:
            raise LanderError(
                f"is over the limit of {MAX_POINTS:,} terrain points",
                f"{source}: terrain.points",
                "Keep fewer.",
            )
