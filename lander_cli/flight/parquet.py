"""The flight file: the frames as Parquet columns, and all else as JSON in its metadata.

Three digests guard it. `frames` is the flight's hash, `metadata` covers the JSON before it, and
`file` covers every byte, because Parquet's own checksums leave out page headers and the footer.
"""

import hashlib
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from lander_cli.errors import LanderError, fitting
from lander_cli.files import PathLike, read_bytes, replacing, shown
from lander_cli.flight.columns import arrow_table, numpy_frames
from lander_cli.flight.metadata import BLANK, FILE_MARK, contents_of, metadata_of, read_document
from lander_cli.flight.record import Flight
from lander_cli.flight.reel import Reel
from lander_cli.flight.soundness import RowCheck, check_layout
from lander_cli.kinds import kind_named
from lander_cli.kinds.protocol import Column, Frames
from lander_cli.missions.catalogue import builtin_missions
from lander_cli.tables.footer import check_footer_size, read_footer
from lander_cli.text import command_line

_KEY = b"lander"
SWEEP_KEY = b"lander_sweep"
_HELD_BYTES = 4_000_000  # of a file; a larger one is read in parts
_FAULTS = (pa.ArrowException, OSError, ValueError, LookupError, TypeError)
_RESTORE = "Restore it from a copy, or fly its mission again."


def save(flight: Flight, path: PathLike) -> None:
    """The file's bytes depend on nothing but the flight and the libraries' versions."""
    with replacing(path) as scratch, scratch.open("rb+") as file:
        _write(flight, file)
        check_footer_size(file, shown(path))  # or it could never be opened
        place, _, digest = _file_digests(file)
        file.seek(place)
        file.write(digest)


def _write(flight: Flight, file: BinaryIO) -> None:
    columns = flight.kind.columns
    tables = (arrow_table(columns, block) for block in _sound_blocks(flight))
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
        writer.add_key_value_metadata({_KEY: metadata_of(flight)})


def _sound_blocks(flight: Flight) -> Iterator[Frames]:
    """Another program's numbers are not written if they would be refused when opened."""
    if flight.origin.source != "import" and not flight.origin.engine:
        yield from flight.blocks()
        return
    try:
        rows = RowCheck(flight.kind, flight.mission, flight.origin)
        for block in flight.blocks():
            rows.take(block)
            yield block
        rows.finish()
    except ValueError as fault:
        remedy = "Look for a speed, force or time that is far too large."
        raise LanderError(f"cannot be stored: {fault}", f"flight {flight.name}", remedy) from None


def load(path: PathLike) -> Flight:
    """Open a stored flight, checking that it is whole. Nothing that it names is read or run."""
    where = shown(path)
    if not os.path.isfile(path):
        if os.path.isdir(path):
            raise LanderError("is a folder with no flight to open", where, "Name a .parquet file.")
        if not os.path.exists(path) and (remedy := _flight_meant(os.fspath(path))):
            raise LanderError("no such file", where, remedy)
    file, source = _opened(path)
    if (head := file.read(4)) != b"PAR1":
        if where.endswith(".toml") and (remedy := _flight_meant(where)):
            raise LanderError("is a mission, not a flight", where, remedy)
        remedy = "Flights are the .parquet files that `lander run` writes."
        raise LanderError("is empty" if not head else "is not a flight file", where, remedy)
    try:
        with fitting(where):
            return _decode(file, source, where)
    except _FAULTS as error:
        file.seek(-4, os.SEEK_END)
        raise _damaged(error if file.read(4) == b"PAR1" else "cut off", where) from None


def _flight_meant(name: str) -> str | None:
    """The remedy for naming a flight without its ending, by its mission, or before it is flown."""
    stem = name.removesuffix(".parquet").removesuffix(".toml")
    flight, mission = f"{stem}.parquet", f"{stem}.toml"
    if os.path.isfile(flight):
        return f"Did you mean {shown(flight)}?"
    if os.path.isfile(mission):
        return f"Fly it first: {command_line('run', shown(mission), '-o', shown(flight))}"
    if stem in builtin_missions():
        return f"Fly it first: {command_line('run', stem)}"
    return None


def _opened(path: PathLike) -> tuple[Any, pa.NativeFile]:
    """The same bytes twice: to digest, and for Arrow."""
    with suppress(OSError, ValueError):  # which `read_bytes` puts into words
        if Path(path).stat().st_size > _HELD_BYTES:
            source = pa.OSFile(os.fsencode(path))
            return source, source
    data = read_bytes(path)
    return io.BytesIO(data), pa.BufferReader(data)


def _damaged(fault: object, where: str) -> LanderError:
    detail = str(fault).strip().partition("\n")[0][:160]
    return LanderError(f"is damaged ({detail})", where, _RESTORE)


def is_flight(path: PathLike) -> bool:
    """Whether a file claims to be a flight, whole or not."""
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    try:
        with pa.OSFile(os.fsencode(path)) as source:
            return _KEY in (read_footer(source, shown(path)).metadata or {})
    except _FAULTS:
        return False


def _decode(file: BinaryIO, source: pa.NativeFile, where: str) -> Flight:
    footer = read_footer(source, where)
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
    document = read_document(entries[_KEY], where)
    # pyarrow adds this key when it rewrites a file. The other digests still vouch for such a copy.
    if b"ARROW:schema" not in entries:
        _, stored, digest = _file_digests(file)
        if stored != digest:
            raise ValueError("its bytes do not match their digest")

    mission, verdict, origin = contents_of(document, where)
    kind = kind_named(mission.kind)
    check_layout(kind, mission, origin, footer)
    reader = pq.ParquetFile(
        source,
        metadata=footer,
        read_dictionary=[column.name for column in kind.columns if column.labels],
        page_checksum_verification=True,
    )
    rows, names = RowCheck(kind, mission, origin), [column.name for column in kind.columns]
    if kind.several_rows and footer.num_row_groups > 1:
        frames: Frames = _reel(kind.columns, reader, rows, where)
    else:
        rows.take(frames := numpy_frames(kind.columns, reader.read(names, use_threads=False)))
    rows.finish()
    flight = Flight(mission, frames, verdict, origin)
    if flight.hash != document["digests"]["frames"]:
        raise ValueError("its frames do not match their digest")
    return flight


def _reel(columns: Sequence[Column], reader: pq.ParquetFile, rows: RowCheck, where: str) -> Reel:
    names = [column.name for column in columns]

    def read(group: int) -> Frames:
        try:
            with fitting(where):
                return numpy_frames(columns, reader.read_row_group(group, names, use_threads=False))
        except _FAULTS as error:
            raise _damaged(error, where) from None

    reel = Reel(columns, read)
    for group in range(reader.num_row_groups):
        rows.take(block := read(group))
        reel.note(block)
    return reel


def _file_digests(file: BinaryIO) -> tuple[int, bytes, bytes]:
    """Where the file's digest lies, what it says, and the digest of every byte but its own."""
    tail = file.seek(-8, os.SEEK_END)
    body = tail - int.from_bytes(file.read(4), "little")  # all that comes before the footer
    file.seek(0)
    digest = hashlib.sha256()
    for done in range(0, body, _HELD_BYTES):
        digest.update(file.read(min(_HELD_BYTES, body - done)))
    footer = file.read()
    start = footer.rfind(FILE_MARK) + len(FILE_MARK)
    stop = start + len(BLANK)
    digest.update(memoryview(footer)[:start])
    digest.update(memoryview(footer)[stop:])
    return body + start, footer[start:stop], digest.hexdigest().encode()
