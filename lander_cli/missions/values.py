"""Reads any key of a loaded mission."""

from typing import Any

from lander_cli.model.settings import Mission


def value_at(mission: Mission, key: str) -> Any:
    """Return the value of a dotted key, which may index an array; None if there is none."""
    value: Any = mission
    for part in key.split("."):
        if isinstance(value, list | tuple):
            value = value[int(part)] if part.isdecimal() and int(part) < len(value) else None
        else:
            value = value.get(part) if isinstance(value, dict) else getattr(value, part, None)
    return value
