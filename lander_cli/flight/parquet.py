"""The flight file: the frames as Parquet columns, and all else as JSON in its metadata.

Three digests guard it. `frames` is the flight's hash, `metadata` covers the JSON before it, and
`file` covers every byte, because Parquet's own checksums leave out page headers and the footer.
"""

import hashlib
import json
import os
from dataclasses import asdict
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import pydantic_core
from pydantic import TypeAdapter

from lander_cli.errors import LanderError, quoted
from lander_cli.files import PathLike, read_bytes, shown, write_bytes
from lander_cli.flight.columns import numpy_frames
from lander_cli.flight.record import Flight, Origin
from lander_cli.kinds import kind_named
from lander_cli.kinds.settings import MAX_FRAMES
from lander_cli.kinds.verdict import Verdict
from lander_cli.missions.loading import restore_mission
from lander_cli.version import __version__

FORMAT_VERSION = 1
_KEY = b"lander"
SWEEP_KEY = b"lander_sweep"
_METADATA_MARK = b',"metadata":"'
_FILE_MARK = b'","file":"'
_BLANK = b"0" * 64
_RESTORE = "Restore it from a copy, or fly its mission again."


def save(flight: Flight, path: PathLike) -> None:
    write_bytes(path, encode(flight))


def encode(flight: Flight) -> bytearray:
    """The file's bytes, which depend on nothing but the flight and the libraries' versions."""
    columns = flight.kind.columns
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink,
        flight.table.schema,
        compression="zstd",
        use_dictionary=[column.name for column in columns if column.labels],
        # Some versions of DuckDB reject BYTE_STREAM_SPLIT on integers.
        column_encoding={
            column.name: "BYTE_STREAM_SPLIT" if column.dtype == "float64" else "DELTA_BINARY_PACKED"
            for column in columns
            if not column.labels
        },
        write_statistics=False,
        write_page_checksum=True,
        store_schema=False,  # which would hold a second copy of the metadata
    ) as writer:
        writer.write_table(flight.table)
        writer.add_key_value_metadata({_KEY: _metadata(flight)})
    data = bytearray(sink.getvalue())
    place = _file_digest_place(data)
    data[place] = _file_digest(data, place)
    return data


def load(path: PathLike) -> Flight:
    """Open a stored flight, checking that it is whole. Nothing that it names is read or run."""
    if os.path.isdir(path):
        raise LanderError(
            "is a folder with no flight to open", shown(path), "Name a .parquet file."
        )
    data, where = read_bytes(path), shown(path)
    if not data.startswith(b"PAR1"):
        remedy = "Flights are the .parquet files that `lander run` writes."
        raise LanderError("is empty" if not data else "is not a flight file", where, remedy)
    try:
        return _decode(data, where)
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError) as error:
        detail = (
            str(error).strip().partition("\n")[0][:120] if data.endswith(b"PAR1") else "cut off"
        )
        raise LanderError(f"is damaged ({detail})", where, _RESTORE) from None


def is_flight(path: PathLike) -> bool:
    """Whether a file claims to be a flight, whole or not."""
    try:
        return _KEY in (pq.read_metadata(path).metadata or {})
    except (pa.ArrowException, OSError, ValueError):
        return False


def _metadata(flight: Flight) -> bytes:
    document = {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "origin": flight.origin.summary(),
        "mission": flight.mission.model_dump(),
        **asdict(flight.verdict),
        "digests": {"frames": flight.hash},
    }
    head = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()[:-2]
    return head + _METADATA_MARK + _digest(head) + _FILE_MARK + _BLANK + b'"}}'


def _decode(data: bytes, where: str) -> Flight:
    footer = pq.ParquetFile(pa.BufferReader(data)).metadata
    entries = footer.metadata or {}
    if SWEEP_KEY in entries:
        remedy = "Keep it apart from flights. `lander sweep --case K -o FILE` stores a case as one."
        raise LanderError("is the table of a sweep, not a flight", where, remedy)
    if _KEY not in entries:
        raise LanderError(
            "has no lander metadata, so its mission is unknown; pandas, polars and DuckDB drop "
            "that when they rewrite a flight",
            where,
            "Use the original file, or bring this table in with `lander import`.",
        )
    document = _document(entries[_KEY], where)
    # pyarrow adds this key when it rewrites a file. The other digests still vouch for such a copy.
    if b"ARROW:schema" not in entries:
        place = _file_digest_place(data)
        if data[place] != _file_digest(data, place):
            raise ValueError("its bytes do not match their digest")
    if not 0 < footer.num_rows <= MAX_FRAMES + 1:
        raise ValueError(f"{footer.num_rows:,} rows; the limit is 1 to {MAX_FRAMES:,} frames")

    mission = restore_mission(dict(document["mission"]), f"{where}, stored mission")
    verdict, origin = _adapter().validate_python((document, document["origin"]))
    columns = kind_named(mission.kind).columns
    table = pq.ParquetFile(
        pa.BufferReader(data),
        metadata=footer,
        read_dictionary=[column.name for column in columns if column.labels],
        page_checksum_verification=True,
    ).read(use_threads=False)
    flight = Flight(mission, numpy_frames(columns, table), verdict, origin)
    if flight.hash != document["digests"]["frames"]:
        raise ValueError("its frames do not match their digest")
    return flight


def _document(text: bytes, where: str) -> Any:
    document = pydantic_core.from_json(text, allow_inf_nan=False)
    version = document["format_version"]
    if version > FORMAT_VERSION:
        raise LanderError(
            f"is in the newer flight format {quoted(version)}; lander {__version__} reads formats "
            f"up to {FORMAT_VERSION}",
            where,
            "Upgrade lander.",
        )
    if _digest(text.rpartition(_METADATA_MARK)[0]).decode() != document["digests"]["metadata"]:
        raise ValueError("its metadata does not match its digest")
    return document


@cache
def _adapter() -> TypeAdapter[tuple[Verdict, Origin]]:
    return TypeAdapter(tuple[Verdict, Origin])


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()


def _file_digest_place(data: bytes | bytearray) -> slice:
    start = data.rfind(_FILE_MARK) + len(_FILE_MARK)
    return slice(start, start + len(_BLANK))


def _file_digest(data: bytes | bytearray, place: slice) -> bytes:
    """Of every byte but the digest's own."""
    digest = hashlib.sha256(memoryview(data)[: place.start])
    digest.update(memoryview(data)[place.stop :])
    return digest.hexdigest().encode()
