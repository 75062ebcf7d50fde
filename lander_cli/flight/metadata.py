"""The JSON in a flight file: its mission, origin, verdict and digests.

Reading raises ValueError for damage, and LanderError for all that is over a limit.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from math import isfinite
from typing import Any, get_args

import pydantic_core
from pydantic import TypeAdapter, ValidationError

from lander_cli.errors import LanderError, quoted
from lander_cli.flight.record import Flight, Origin
from lander_cli.kinds.points import points_in
from lander_cli.kinds.settings import Mission
from lander_cli.kinds.verdict import Verdict
from lander_cli.missions.bounds import MAX_ENTRIES, check_shape, too_deep, too_many
from lander_cli.missions.loading import restore_mission
from lander_cli.version import __version__

FORMAT_VERSION = 1
FILE_MARK = b'","file":"'
BLANK = b"0" * 64  # in place of the file's digest, until that is known
_METADATA_MARK = b',"metadata":"'
_POINTS_MARK, _STAND_IN = b'"points":[[', b'"\\u0000"'
_MAX_MARKS = 6_000_000  # commas and opening brackets; a terrain point has three


def metadata_of(flight: Flight) -> bytes:
    document = {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "origin": flight.origin.summary(),
        "mission": flight.mission.model_dump(),
        **asdict(flight.verdict),
        "digests": {"frames": flight.hash},
    }
    head = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()[:-2]
    _check_size(head, f"flight {flight.name}")
    return head + _METADATA_MARK + _digest(head) + FILE_MARK + BLANK + b'"}}'


def read_document(text: bytes, where: str) -> dict[str, Any]:
    """The JSON, of a known format and true to its digest."""
    _check_size(text, where)
    try:
        document: dict[str, Any] = _with_points_in_bulk(text) or pydantic_core.from_json(text)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise too_deep(f"{where}, metadata") from None
        raise ValueError(f"its metadata is not JSON: {error}") from None
    if (version := _entry(document, "format_version", int)) > FORMAT_VERSION:
        raise LanderError(
            f"is in the newer flight format {quoted(version)}; lander {__version__} reads formats "
            f"up to {FORMAT_VERSION}",
            where,
            "Upgrade lander.",
        )
    digests = _entry(document, "digests", dict)
    _entry(digests, "frames", str)
    if _digest(text.rpartition(_METADATA_MARK)[0]).decode() != _entry(digests, "metadata", str):
        raise ValueError("its metadata does not match its digest")
    return document


def _with_points_in_bulk(text: bytes) -> Any:
    """The document, or None if its first array of points is not a sound terrain."""
    if (mark := text.find(_POINTS_MARK)) < 0:
        return None
    start, stop = mark + len(_POINTS_MARK) - 2, text.find(b'"', mark + len(_POINTS_MARK)) - 1
    around = text[:start], text[stop:]
    if any(_STAND_IN in part for part in around) or not (points := points_in(text[start:stop])):
        return None
    with suppress(ValueError, LookupError, TypeError):
        document = pydantic_core.from_json(_STAND_IN.join(around))
        if (terrain := document["mission"]["terrain"])["points"] == "\0":
            terrain["points"] = points
            return document
    return None


def contents_of(document: dict[str, Any], where: str) -> tuple[Mission, Verdict, Origin]:
    values, source = _entry(document, "mission", dict), f"{where}, stored mission"
    check_shape(values, source)
    rest = {key: value for key, value in document.items() if key != "mission"}
    check_shape(rest, f"{where}, metadata")
    if any(type(value) is list and len(value) > 1000 for value in rest.values()):
        raise ValueError("its metadata has over 1,000 reasons or checks")
    mission = restore_mission(values, source)
    try:
        verdict, origin = _adapter().validate_python((rest, _entry(rest, "origin", dict)))
    except ValidationError as error:
        part, *inner = error.errors()[0]["loc"]
        key = ".".join(map(str, ["origin", *inner] if part else inner))
        raise ValueError(f"its metadata has no valid {key}") from None
    if verdict.outcome not in get_args(type(mission).model_fields["expect"].annotation):
        raise ValueError(f"{quoted(verdict.outcome)} is no outcome of a {mission.kind} mission")
    numbers = [n for check in verdict.checks for n in (check.value, check.limit, check.margin)]
    if not all(
        isfinite(n or 0) for n in (*numbers, *(verdict.touchdown or {}).values(), origin.at)
    ):
        raise ValueError("its metadata holds NaN or infinity")
    return mission, verdict, origin


def _check_size(text: bytes, where: str) -> None:
    """Parsing takes up to thirty times the memory of the text."""
    if len(text) < MAX_ENTRIES:
        return
    for key, opening, closing in (("terrain.points", b"[", b"]]"), ("body", b"{", b"}]")):
        start = text.find(b'"%s":[%s' % (key.rpartition(".")[2].encode(), opening))
        if start >= 0:
            first = text.index(b"[", start) + 1
            if text.count(opening, first, text.find(closing, first)) > MAX_ENTRIES:
                raise too_many(key, f"{where}, stored mission")
    if sum(map(text.count, (b",", b"[", b"{"))) > _MAX_MARKS:
        cause = f"is over the limit of {_MAX_MARKS:,} values in its metadata"
        raise LanderError(cause, where, "List fewer points, steps or bodies in its mission.")


def _entry(table: object, key: str, form: type) -> Any:
    if not isinstance(table, dict) or type(table.get(key)) is not form:
        raise ValueError(f"its metadata has no valid {key}")
    return table[key]


@cache
def _adapter() -> TypeAdapter[tuple[Verdict, Origin]]:
    return TypeAdapter(tuple[Verdict, Origin])


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()
