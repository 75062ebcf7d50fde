"""The limits on a mission's size and shape, in TOML or in a flight's JSON.

They are checked before the keys are, because that takes a while for each entry.
"""

import json
import re
from typing import Any

from lander_cli.errors import LanderError

MAX_DEPTH = 32
MAX_ENTRIES = 1_000_000  # in an array
MAX_KEYS = 10_000  # in a table
_NOUNS = {"terrain.points": "terrain points", "body": "bodies"}
_MANY_POINTS = 100
_NESTING = dict, list, tuple
_LEFT_OUT = "\0 too many"
_TEXT_OR_COMMENT = (
    rb'''(?s)"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*'''
)


def too_deep(source: str) -> LanderError:
    return LanderError(f"is nested deeper than the limit of {MAX_DEPTH}", source, "Flatten it.")


def _too_many(limit: int, noun: str, key: str, source: str) -> LanderError:
    cause = f"is over the limit of {limit:,} {noun}"
    return LanderError(cause, f"{source}: {key}" if key else source, "Keep fewer.")


def without_long_arrays(toml: str) -> str:
    """Put a mark for `check_shape` in place of an array that is over the limit.

    Counting its commas takes a twentieth of the time that parsing it would.
    """
    if toml.count(",") < MAX_ENTRIES:
        return toml
    import numpy as np  # which `--help` does without

    data = toml.encode(errors="surrogatepass")
    bare = re.sub(
        _TEXT_OR_COMMENT, lambda m: (b" " if m[0][:1] == b"#" else b"x") * len(m[0]), data
    )
    codes = np.frombuffer(bare, np.uint8)
    opens, closes = (np.isin(codes, list(each)) for each in (b"[{", b"]}"))
    depths, is_comma = np.cumsum(opens.astype(np.int8) - closes, dtype=np.int32), codes == ord(",")
    for depth in np.flatnonzero(np.bincount(depths[is_comma & (depths > 0)]) >= MAX_ENTRIES):
        starts, ends = (
            np.flatnonzero(at) for at in (opens & (depths == depth), closes & (depths == depth - 1))
        )
        commas, whole = np.flatnonzero(is_comma & (depths == depth)), min(len(starts), len(ends))
        counts = np.searchsorted(commas, ends[:whole]) - np.searchsorted(commas, starts[:whole])
        for at in np.flatnonzero(counts >= MAX_ENTRIES):
            start, end = starts[at] + 1, ends[at]
            entries = counts[at] + (not bare[start:end].rstrip().endswith(b","))
            if entries > MAX_ENTRIES and codes[start - 1] == ord("["):
                mark = json.dumps(_LEFT_OUT).encode() + b"\n" * data.count(b"\n", start, end)
                rest = (data[:start] + mark + data[end:]).decode(errors="surrogatepass")
                return without_long_arrays(rest)
    return toml


def check_shape(values: Any, source: str) -> None:
    level: list[tuple[str, Any]] = [("", values)]
    for _ in range(MAX_DEPTH + 1):
        below: list[tuple[str, Any]] = []
        for key, outer in level:
            if type(outer) is dict:
                if len(outer) > MAX_KEYS:
                    raise _too_many(MAX_KEYS, "keys in a table", key, source)
                below += [
                    (f"{key}.{name}" if key else name, inner)
                    for name, inner in outer.items()
                    if isinstance(inner, _NESTING)
                ]
            elif len(outer) > MAX_ENTRIES or outer == [_LEFT_OUT]:
                raise _too_many(MAX_ENTRIES, _NOUNS.get(key, "entries"), key, source)
            elif key != "terrain.points" or len(outer) < _MANY_POINTS:  # each must be two numbers
                below += [(key, inner) for inner in outer if type(inner) in (dict, list)]
        if not (level := below):
            return
    raise too_deep(source)
