"""A column's header, as a name and perhaps a unit: `Time (ms)`, `Altitude [ft]`, `angle_rad`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from lander_cli.tables.units import factor_of, is_unit

_LONGEST = 200
_BRACKETED = re.compile(r"([^(\[]+)[(\[](.*)[)\]]")
_OF_VECTOR = re.compile(r"(?i)(.*[^\W_]{3}|.*[)\]])[._]([xyzw])")
_NAMESPACE = re.compile(r"[^.:(\[]{1,60}[.:] ?")
_PATH = re.compile(
    r"(?i)(?!.*(?:target|set_?point|desired|command|cmd|goal))"
    r"/?(?:[\w\[\]-]{2,60}/){1,20}([\w\[\]-]{4,60}/[^/]{1,60})"
)
_RUN = re.compile(r"(?<=[)\]]) Run #?\d+$")  # as PASCO's classroom sensors add
_NUMBERED = re.compile(r"(.{1,60}?)[._\[](\d)\]?")
_LEVEL_SPEED = re.compile(r"(?i)(?:v|vel|velocity|speed)[ _]?h")  # and no hours
_JOINT = re.compile(r"[- _/,:]+(?i:in[ _])?|(?<=[a-z])(?=[A-Z%°])")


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
    text = _RUN.sub("", _plain(text))
    if (part := _OF_VECTOR.fullmatch(text)) and (whole := split_header(part[1], ours)).unit:
        return Heading(whole.name + name_key(part[2]), whole.unit)  # as in `pos (m).x`
    if (match := _BRACKETED.fullmatch(text)) and not match[2].isdecimal():
        unit = re.sub(r"(?i)^in ", "", match[2].strip())
        return Heading(name_key(match[1]), {"-": "", "in": "inch"}.get(unit, unit))
    for joint in () if _LEVEL_SPEED.fullmatch(text) else _JOINT.finditer(text, 1):
        ending = text[joint.end() :]
        if is_unit(ending) if ours is None else factor_of(ending, ours):
            return Heading(name_key(text[: joint.start()]), ending)
    return Heading(name_key(text))


def namespace_of(headers: Sequence[str], keys: Collection[str]) -> str:
    """Return a prefix such as `Run 1: `, if all headers but one have it and it hides a known name.

    One that is followed by axes alone, as `vel.` is, says what they are.
    """
    prefix = match[0] if (match := _NAMESPACE.match(headers[-1] if headers else "")) else ""
    names = [split_header(h.removeprefix(prefix)).name for h in headers if h.startswith(prefix)]
    shared = len(names) >= max(len(headers) - 1, 2)
    return prefix if shared and any(len(name) > 2 and name in keys for name in names) else ""


@lru_cache(maxsize=8)
def plain_names(headers: tuple[str, ...], namespace: str) -> list[str]:
    """Drop a shared prefix, and spell a vector `pos[0]` to `pos[2]` as `pos.x` to `pos.z`.

    A path such as `/odom/pose/position/z` keeps its last two parts, unless another ends so too
    or it leads to a set point.
    """
    names = [header.removeprefix(namespace) for header in headers]
    ends = [path[1] if (path := _PATH.fullmatch(name.strip())) else name for name in names]
    counts = Counter(ends)
    names = [end if counts[end] == 1 else name for name, end in zip(names, ends, strict=True)]
    parts = [_NUMBERED.fullmatch(name.strip()) for name in names]
    places: dict[str, str] = {}
    for part in filter(None, parts):
        places[part[1]] = places.get(part[1], "") + part[2]
    return [
        f"{part[1]}.{'xyz'[int(part[2])]}" if part and sorted(places[part[1]]) == [*"012"] else name
        for name, part in zip(names, parts, strict=True)
    ]


def is_among(text: str, keys: Collection[str]) -> bool:
    return name_key(text) in keys or split_header(text).name in keys


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:_LONGEST]).strip()
