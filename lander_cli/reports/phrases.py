"""Small pieces of wording that the reports share."""

from collections.abc import Sequence


def some_of(names: Sequence[str], most: int = 2) -> str:
    """Return "a", "a and b", or "a, b and 3 more"."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most + 1 else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def with_unit(text: str, unit: str) -> str:
    return f"{text}{unit}" if unit[:1] in ("", "°") else f"{text} {unit}"
