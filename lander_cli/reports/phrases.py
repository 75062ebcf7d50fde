"""Small pieces of wording that the reports share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path


def some_of(names: Sequence[str], most: int = 2) -> str:
    """Return "a", "a and b", or "a, b and 3 more"."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most + 1 else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Return each path's stem, or the whole path if another has that stem too."""
    stems = {path: Path(path).stem for path in paths}
    counts = Counter(stems.values())
    return {path: stem if counts[stem] == 1 else path for path, stem in stems.items()}


def with_unit(text: str, unit: str) -> str:
    return f"{text}{unit}" if unit[:1] in ("", "°") else f"{text} {unit}"
