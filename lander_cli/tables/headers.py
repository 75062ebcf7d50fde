"""A column's header, as a name and perhaps a unit: `Time (ms)`, `Altitude [ft]`, `angle_rad`."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from lander_cli.tables.units import factor_of, is_unit

_LONGEST = 200
_BRACKETED = re.compile(r"([^(\[]+)[(\[](.*)[)\]]")
_JOINT = re.compile(r"[ _/,:]+(?i:in[ _])?|(?<=[a-z])(?=[A-Z%°])")


class Heading(NamedTuple):
    name: str  # as `name_key` gives it
    unit: str = ""


@lru_cache(maxsize=256)  # the search for a header meets a text column's few words in every row
def name_key(text: str) -> str:
    """Return a key that is the same for names that differ only in case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", _plain(text).casefold())


@lru_cache(maxsize=256)
def split_header(text: str, ours: str | None = None) -> Heading:
    """Split a header into a name and a unit.

    Brackets hold a unit or an index. An ending counts as a unit if it converts to `ours`, or to any
    unit if that is None.
    """
    text = _plain(text)
    if (match := _BRACKETED.fullmatch(text)) and not match[2].isdecimal():
        unit = re.sub(r"(?i)^in ", "", match[2].strip())
        return Heading(name_key(match[1]), "" if unit == "-" else unit)
    for joint in _JOINT.finditer(text, 1):
        ending = text[joint.end() :]
        if is_unit(ending) if ours is None else factor_of(ending, ours):
            return Heading(name_key(text[: joint.start()]), ending)
    return Heading(name_key(text))


def is_among(text: str, keys: Collection[str]) -> bool:
    return name_key(text) in keys or split_header(text).name in keys


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:_LONGEST]).strip()
