"""The flight file: the frames as Parquet columns, and all else as JSON in its metadata.

Three digests guard it. `frames` is the flight's hash, `metadata` covers the JSON before it, and
`file` covers every byte, because Parquet's own checksums leave out page headers and the footer.
"""

import hashlib
import io
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
import pydantic_core
from pydantic import TypeAdapter

from lander_cli.errors import LanderError, quoted
from lander_cli.files import PathLike, read_bytes, replacing, shown
from lander_cli.flight.columns import arrow_table, numpy_frames
from lander_cli.flight.record import Flight, Origin
from lander_cli.flight.reel import Reel
from lander_cli.kinds import kind_named
from lander_cli.kinds.protocol import Column, Frames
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
_HELD_BYTES = 4_000_000  # of a file; a larger one is read in parts
_FAULTS = (pa.ArrowException, OSError, ValueError, LookupError, TypeError)
_RESTORE = "Restore it from a copy, or fly its mission again."


def save(flight: Flight, path: PathLike) -> None:
    """The file's bytes depend on nothing but the flight and the libraries' versions."""
    with replacing(path) as scratch, scratch.open("rb+") as file:
        _write(flight, file)
        place, _, digest = _file_digests(file)
        file.seek(place)
        file.write(digest)


def _write(flight: Flight, file: BinaryIO) -> None:
    columns = flight.kind.columns
    tables = (arrow_table(columns, block) for block in flight.blocks())
    table = next(tables)
    with pq.ParquetWriter(
        file,
        table.schema,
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
        while table is not None:
            writer.write_table(table)
            table = next(tables, None)
        writer.add_key_value_metadata({_KEY: _metadata(flight)})


def load(path: PathLike) -> Flight:
    """Open a stored flight, checking that it is whole. Nothing that it names is read or run."""
    if os.path.isdir(path):
        raise LanderError(
            "is a folder with no flight to open", shown(path), "Name a .parquet file."
        )
    (file, source), where = _opened(path), shown(path)
    if (head := file.read(4)) != b"PAR1":
        remedy = "Flights are the .parquet files that `lander run` writes."
        raise LanderError("is empty" if not head else "is not a flight file", where, remedy)
    try:
        return _decode(file, source, where)
    except _FAULTS as error:
        file.seek(-4, os.SEEK_END)
        raise _damaged(error if file.read(4) == b"PAR1" else "cut off", where) from None


def _opened(path: PathLike) -> tuple[Any, pa.NativeFile]:
    """The same bytes twice: to digest, and for Arrow."""
    with suppress(OSError, ValueError):  # which `read_bytes` puts into words
        if Path(path).stat().st_size > _HELD_BYTES:
            source = pa.OSFile(os.fspath(path))
            return source, source
    data = read_bytes(path)
    return io.BytesIO(data), pa.BufferReader(data)


def _damaged(fault: object, where: str) -> LanderError:
    detail = str(fault).strip().partition("\n")[0][:120]
    return LanderError(f"is damaged ({detail})", where, _RESTORE)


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


def _decode(file: BinaryIO, source: pa.NativeFile, where: str) -> Flight:
    footer = pq.ParquetFile(source).metadata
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
        _, stored, digest = _file_digests(file)
        if stored != digest:
            raise ValueError("its bytes do not match their digest")

    mission = restore_mission(dict(document["mission"]), f"{where}, stored mission")
    verdict, origin = _adapter().validate_python((document, document["origin"]))
    kind = kind_named(mission.kind)
    columns, streamed = kind.columns, kind.several_rows and footer.num_row_groups > 1
    groups = map(footer.row_group, range(footer.num_row_groups)) if streamed else [footer]
    for group in groups:
        if not 0 < group.num_rows <= MAX_FRAMES + 1:
            raise ValueError(f"{group.num_rows:,} rows; the limit is 1 to {MAX_FRAMES:,} frames")
    reader = pq.ParquetFile(
        source,
        metadata=footer,
        read_dictionary=[column.name for column in columns if column.labels],
        page_checksum_verification=True,
    )
    if streamed:
        frames: Frames = _reel(columns, reader, where)
    else:
        frames = numpy_frames(columns, reader.read(use_threads=False))
    flight = Flight(mission, frames, verdict, origin)
    if flight.hash != document["digests"]["frames"]:
        raise ValueError("its frames do not match their digest")
    return flight


def _reel(columns: Sequence[Column], reader: pq.ParquetFile, where: str) -> Reel:
    def read(group: int) -> Frames:
        try:
            return numpy_frames(columns, reader.read_row_group(group, use_threads=False))
        except _FAULTS as error:
            raise _damaged(error, where) from None

    reel = Reel(columns, read)
    for group in range(reader.num_row_groups):
        reel.note(read(group))
    return reel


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


def _file_digests(file: BinaryIO) -> tuple[int, bytes, bytes]:
    """Where the file's digest lies, what it says, and the digest of every byte but its own."""
    tail = file.seek(-8, os.SEEK_END)
    body = tail - int.from_bytes(file.read(4), "little")  # all that comes before the footer
    file.seek(0)
    digest = hashlib.sha256()
    for done in range(0, body, _HELD_BYTES):
        digest.update(file.read(min(_HELD_BYTES, body - done)))
    footer = file.read()
    start = footer.rfind(_FILE_MARK) + len(_FILE_MARK)
    stop = start + len(_BLANK)
    digest.update(memoryview(footer)[:start])
    digest.update(memoryview(footer)[stop:])
    return body + start, footer[start:stop], digest.hexdigest().encode()
