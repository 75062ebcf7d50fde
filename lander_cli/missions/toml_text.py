"""Parses TOML, first refusing what is over a limit, because parsing that could take minutes."""

import re
import tomllib
import unicodedata
from typing import Any

import numpy as np

from lander_cli.errors import LanderError, quoted
from lander_cli.missions.bounds import MAX_DEPTH, MAX_ENTRIES, check_shape, too_deep, too_many

_SHORT = 5000  # characters; so little text parses quickly, whatever it holds
_LONG = 500_000  # and this much takes long enough to be worth searching for NaN first

# An unclosed string runs to the end, so that no search starts over.
_PROSE = (
    r"#.*"
    r'|"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'[^'\n]*+'?"
)


def parse_toml(text: str, source: str) -> dict[str, Any]:
    if len(text) > _SHORT:
        bare = re.sub(_PROSE, "_", text)
        if _is_too_deep(bare):
            raise too_deep(source)
        _check_counts(bare, source)
        if len(text) > _LONG:
            _check_finite(bare, source)
    try:
        values = tomllib.loads(text)
    except ValueError as error:
        remedy = 'Correct the syntax: key = 1.5, or key = "text".'
        if pasted := re.search("[\xa0\u201c\u201d\u2212]", re.sub(_PROSE, "_", text)):
            name = unicodedata.name(pasted[0]).lower()
            remedy = f"It holds a {name}, as text from a web page may. Type the plain character."
        raise LanderError(f"is not valid TOML: {error}", source, remedy) from None
    except RecursionError:
        raise too_deep(source) from None
    check_shape(values, source)
    return values


def _is_too_deep(bare: str) -> bool:
    """In brackets, or in the parts of a dotted key."""
    marks = np.frombuffer(bare.encode(errors="replace"), np.uint8) | 0x20  # [ and ] to { and }
    brackets = marks[(marks == ord("{")) | (marks == ord("}"))]
    if np.cumsum(np.where(brackets == ord("{"), 1, -1)).max(initial=0) > MAX_DEPTH:
        return True
    return bool(re.search(rf"\.(?:[ \t]*+[\w-]++[ \t]*+\.){{{MAX_DEPTH}}}", bare))


def _check_counts(bare: str, source: str) -> None:
    if bare.count("[") > MAX_ENTRIES and (opening := re.search(r"points\s*+=\s*+\[", bare)):
        closing = re.compile(r"\][\s,_]*+\]").search(bare, opening.end())
        if bare.count("[", opening.end(), closing.end() if closing else None) > MAX_ENTRIES:
            raise too_many("terrain.points", source)
    if bare.count("{") + bare.count("[[body]]") > MAX_ENTRIES:
        raise too_many("body" if "body" in bare else "", source)


def _check_finite(bare: str, source: str) -> None:
    for found in re.finditer(r"(?:nan|inf)(?![ \t]*+[\w=.-])", bare):
        if re.search(r"[=\[,]\s*+[+-]?$", bare[max(found.start() - 200, 0) : found.start()]):
            line = bare[bare.rfind("\n", 0, found.start()) + 1 : found.end()][-40:].strip()
            cause = f"cannot hold {found[0]}, as it does at {quoted(line)}"
            raise LanderError(cause, source, "Give a finite number.")
