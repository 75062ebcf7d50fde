"""The JSON in a flight file: its header and its digests.

Reading raises ValueError for damage, and LanderError for anything over a limit.

The format defines two digests over raw bytes that contain the digests themselves, so they are
located by the marks below and not by parsing. Parsed JSON does not keep its bytes.
"""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from math import isfinite
from typing import Any, Literal

import pydantic_core
from pydantic import TypeAdapter, ValidationError

from lander_cli.errors import LanderError, quoted
from lander_cli.flight.engine_kind import ALWAYS, is_ground
from lander_cli.flight.entities import EntityIndex
from lander_cli.flight.header import Header
from lander_cli.flight.origin import origin_in
from lander_cli.flight.terrain_points import parse_with_points
from lander_cli.missions.bounds import check_shape, too_deep
from lander_cli.missions.loader import restore_mission
from lander_cli.model.schema import Column, Event, Role
from lander_cli.model.verdict import RuleCheck, Verdict
from lander_cli.physics import kind_named
from lander_cli.version import __version__

FORMAT_VERSION = 3
FLIGHT_KEY, SWEEP_KEY = b"lander", b"lander_sweep"  # in Parquet's key-value metadata
FILE_MARK = b'","file":"'
BLANK = b"0" * 64  # in place of the file's digest, until that is known
MAX_COLUMNS, MAX_NAME, MAX_EVENTS = 256, 200, 100_000
_METADATA_MARK = b',"metadata":"'
_MAX_VALUES = 6_000_000  # counted as commas and opening brackets; a terrain point has three
_MAX_LABELS = 127


@dataclass(frozen=True)
class _StoredColumn:
    name: str
    unit: str
    role: Role
    type: Literal["float64", "int64", "uint64", "text"]
    wraps: bool
    labels: tuple[str, ...]


def metadata_of(header: Header, frames_hash: str) -> bytes:
    document = {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "origin": header.origin.summary(),
        "mission": header.mission.model_dump(),
        **header.findings(),
        **({"entities": asdict(header.entities)} if header.entities else {}),
        "digests": {"frames": frames_hash},
    }
    head = json.dumps(document, separators=(",", ":"), allow_nan=False).encode().removesuffix(b"}}")
    _check_size(head, f"flight {header.mission.name}")
    return head + _METADATA_MARK + _digest(head) + FILE_MARK + BLANK + b'"}}'


def read_document(text: bytes, where: str) -> dict[str, Any]:
    """Parse the JSON, and check its format and its digest."""
    _check_size(text, where)
    try:
        document: dict[str, Any] = parse_with_points(text) or pydantic_core.from_json(text)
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


def header_of(document: dict[str, Any], where: str) -> Header:
    """Validate a parsed document of the current format."""
    values, source = _entry(document, "mission", dict), f"{where}, stored mission"
    check_shape(values, source)
    rest = {key: value for key, value in document.items() if key != "mission"}
    check_shape(rest, f"{where}, metadata")
    for key, value in rest.items():
        most = {"columns": MAX_COLUMNS, "events": MAX_EVENTS}.get(key, 1000)
        if type(value) is list and len(value) > most:
            raise ValueError(f"its metadata has over {most:,} {key}")
    mission = restore_mission(values, source)

    keys = "columns", "events"
    try:
        verdict, stored, events = _adapter().validate_python((rest, *map(rest.get, keys)))
    except ValidationError as error:
        part, *inner = error.errors()[0]["loc"]
        raise _invalid(*([keys[int(part) - 1]] if part else []), *inner) from None
    try:
        origin = origin_in(rest.get("origin"))
    except ValidationError as error:
        raise _invalid("origin", *error.errors()[0]["loc"]) from None
    columns = _columns_of(None if mission.for_engine else mission.kind, stored)
    header = Header(mission, verdict, origin, columns, events)
    if "entities" in rest:
        try:
            header = header._replace(
                entities=TypeAdapter(EntityIndex).validate_python(rest["entities"])
            )
        except ValidationError:
            raise _invalid("entities") from None
    if mission.for_engine or (origin.engine and origin.engine.controls) or header.entities:
        _check_engine_header(header)
    if verdict.outcome not in header.kind.outcomes:
        raise ValueError(f"{quoted(verdict.outcome)} is not an outcome of a {mission.kind} mission")
    numbers: list[Any] = [
        n for check in verdict.checks for n in (check.value, check.limit, check.margin)
    ]
    numbers += [n for event in events for n in (event.t, *event.details.values())]
    numbers += [*(verdict.touchdown or {}).values(), getattr(origin, "at", None), verdict.score]
    numbers += [check.t for check in verdict.checks if isinstance(check, RuleCheck)]
    if not all(isfinite(number) for number in numbers if type(number) is float):
        raise ValueError("its metadata holds NaN or infinity")
    return header


@lru_cache(maxsize=64)
def _columns_of(kind: str | None, stored: tuple[_StoredColumn, ...]) -> tuple[Column, ...]:
    """Build the schema. A column that the kind declares must mean what the kind means by it.

    With no kind, the columns are an engine's own.
    """
    declared = {column.name: column for column in kind_named(kind).columns} if kind else {}
    core, columns = [c.name for c in declared.values() if not c.needs] or ALWAYS, {}
    for each in stored:
        dtype = "int8" if each.type == "text" else each.type
        column = Column(each.name, each.unit, dtype, each.labels, each.wraps, role=each.role)
        if each.role == "extra" and each.type == "text":  # its labels are whatever its rows hold
            column = column._replace(dtype="int32", labels=("",))
        valid = (
            0 < len(each.name) <= MAX_NAME
            and len(each.unit) <= MAX_NAME
            and (each.type == "text") == (0 < len(set(column.labels)) == len(column.labels))
            and not (kind and each.role == "extra")
            and len(each.labels) <= _MAX_LABELS * (each.type == "text")
        )
        if (own := declared.get(each.name)) and (each.role != "signal" or each.name in core):
            # Later versions may add labels, so the stored ones need only be the first of them.
            expected = own.dtype, own.role, own.labels[: len(each.labels)]
            valid &= (dtype, each.role, each.labels) == expected
            column = own._replace(labels=each.labels)
        if not valid or each.name in columns:
            raise ValueError(f"its metadata has no valid column {quoted(each.name)}")
        columns[each.name] = column
    if missing := [name for name in core if name not in columns]:
        raise ValueError(f"its metadata lists no column {missing[0]}")
    return tuple(columns.values())


def _check_engine_header(header: Header) -> None:
    """Check what the kind's own columns would otherwise vouch for."""
    if not (header.mission.for_engine and (said := header.origin.engine)):
        raise ValueError("only one of its mission and its origin names an engine")
    own = [column for column in header.columns if column.declared]
    ranges, ground = said.controls, said.ground or ((0.0, 0.0), (1.0, 0.0))
    valid = (
        [c.dtype for c in own[:4]] == ["int64", *["float64"] * 3]
        and not any(c.labels or (c.role == "control" and c.dtype != "float64") for c in own)
        and [(c.name, c.role) for c in own[:4]] == [(name, "state") for name in ALWAYS]
        and [c.name for c in own if c.role == "control"] == [name for name, *_ in ranges]
        and all(isfinite(low - high) for _, low, high in ranges)
        and not (header.kind.several_rows or kind_named(header.mission.kind).several_rows)
        and said.engine_outcome in (None, header.verdict.outcome)
        and is_ground(ground)
        and header.entities.lists.keys().isdisjoint(c.name for c in header.columns)
        and all(type(event.details.get(axis)) is float for event in header.events for axis in "xy")
    )
    if not valid:
        raise ValueError("its metadata does not describe a flight of an engine")


def _check_size(text: bytes, where: str) -> None:
    """Refuse JSON that is too large to parse: that takes up to thirty times its size in memory."""
    if len(text) > _MAX_VALUES and sum(map(text.count, (b",", b"[", b"{"))) > _MAX_VALUES:
        cause = f"is over the limit of {_MAX_VALUES:,} values in its metadata"
        raise LanderError(cause, where, "List fewer points, steps or bodies in its mission.")


def _invalid(*path: object) -> ValueError:
    return ValueError(f"its metadata has no valid {'.'.join(map(str, path))}")


def _entry(table: object, key: str, form: type) -> Any:
    if not isinstance(table, dict) or type(table.get(key)) is not form:
        raise _invalid(key)
    return table[key]


@cache
def _adapter() -> TypeAdapter[tuple[Verdict, Any, tuple[Event, ...]]]:
    return TypeAdapter(tuple[Verdict, tuple[_StoredColumn, ...], tuple[Event, ...]])


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()
