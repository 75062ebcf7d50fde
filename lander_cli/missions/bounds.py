"""The limits on a mission's size and shape, in TOML or in a flight's JSON.

They are checked before the keys are, because that takes a while for each entry.
"""

from typing import Any

from lander_cli.errors import LanderError

MAX_DEPTH = 32
MAX_ENTRIES = 1_000_000  # in an array
MAX_KEYS = 10_000  # in a table
_NOUNS = {"terrain.points": "terrain points", "body": "bodies"}
_MANY_POINTS = 100
_NESTING = dict, list, tuple


def too_deep(source: str) -> LanderError:
    return LanderError(f"is nested deeper than the limit of {MAX_DEPTH}", source, "Flatten it.")


def _too_many(limit: int, noun: str, key: str, source: str) -> LanderError:
    cause = f"is over the limit of {limit:,} {noun}"
    return LanderError(cause, f"{source}: {key}" if key else source, "Keep fewer.")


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
            elif len(outer) > MAX_ENTRIES:
                raise _too_many(MAX_ENTRIES, _NOUNS.get(key, "entries"), key, source)
            elif key != "terrain.points" or len(outer) < _MANY_POINTS:  # each must be two numbers
                below += [(key, inner) for inner in outer if type(inner) in (dict, list)]
        if not (level := below):
            return
    raise too_deep(source)
