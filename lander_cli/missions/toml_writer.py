"""Writes settings as TOML, with one dotted key a line."""

import json
import re
from collections.abc import Mapping
from typing import Any

from lander_cli.text import printable


def toml_lines(values: Mapping[str, Any], prefix: str = "") -> list[str]:
    """Return a line for each value that is set. A table with none of those is written as `{}`."""
    lines = []
    for name, value in values.items():
        key = prefix + (name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name))
        if isinstance(value, Mapping) and (inner := toml_lines(value, f"{key}.")):
            lines += inner
        elif value is not None:
            lines.append(f"{key} = {_value(value)}")
    return lines


def toml_comment(text: str) -> str:
    return f"# {printable(text)}"


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{{', '.join(toml_lines(value))}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
