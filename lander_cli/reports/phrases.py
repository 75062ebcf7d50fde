"""Small pieces of wording that the reports share."""

from collections.abc import Sequence


def some_of(names: Sequence[str], most: int = 2) -> str:
    """Return "a", "a and b", or "a, b and 3 more"."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most + 1 else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def apart(before: object, after: object, least: int = 3) -> tuple[str, str]:
    """Format two values with enough digits to show how they differ, and no more."""
    if not (isinstance(before, float) and isinstance(after, float)):
        old, new = ("no data" if value is None else str(value) for value in (before, after))
        return old, new
    digits = next((n for n in range(1, 17) if f"{before:.{n}g}" != f"{after:.{n}g}"), 17)
    if before == after:
        digits = 0
    # One digit more, so that two values which only round apart do not look far apart.
    old, new = (repr(float(f"{v:.{max(least, digits + 1)}g}")) for v in (before, after))
    return old.removesuffix(".0"), new.removesuffix(".0")


def with_unit(text: str, unit: str) -> str:
    return f"{text}{unit}" if unit[:1] in ("", "°") else f"{text} {unit}"
