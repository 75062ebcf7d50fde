"""Any value of JSON as numbers and text."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from lander_cli.model.settings import EXACT_INTEGER

LARGEST = 1e100  # so that differences cannot overflow
EMPTY = "[]"  # an empty list, as text
MAX_CELL_TEXT = 1000  # characters in one value of an engine's text


def flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield a value under its name or, for an object, each of its values under a dotted name."""
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from flattened(f"{name}.{key}", inner)
    elif value is not None:
        yield name, value if is_number(value) else cell_text(value)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and -LARGEST < value < LARGEST


def would_round(value: Any) -> bool:
    return type(value) is int and abs(value) > EXACT_INTEGER


def cell_text(value: Any) -> str:
    """Spell anything else as JSON. The end of a long text is replaced by the digest of it all."""
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
    if len(text) <= MAX_CELL_TEXT:
        return text
    return f"{text[: MAX_CELL_TEXT - 33]}…{hashlib.sha256(text.encode()).hexdigest()[:32]}"
