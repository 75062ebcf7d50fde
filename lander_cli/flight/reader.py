"""Opens a flight file, checking its digests, its schema and its rows."""

import io
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from lander_cli.errors import LanderError, report_out_of_memory
from lander_cli.files import PathLike, as_name, display_path, read_bytes
from lander_cli.flight.arrow import numpy_frames, with_labels
from lander_cli.flight.disk_frames import DiskFrames
from lander_cli.flight.entities import NO_ENTITIES, Entities
from lander_cli.flight.entity_columns import blocks_in
from lander_cli.flight.metadata import FLIGHT_KEY, SWEEP_KEY, header_of, read_document
from lander_cli.flight.migration import migrated_document, migrated_flight
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import with_folder
from lander_cli.flight.validation import RowValidator, validate_layout
from lander_cli.flight.writer import file_digests
from lander_cli.missions.catalogue import builtin_missions
from lander_cli.model.schema import Column, Frames
from lander_cli.tables.footer import metadata_in, read_footer
from lander_cli.text import command_line

_HELD_BYTES = 4_000_000  # of a file; a larger one is read in parts
_FAULTS = (pa.ArrowException, OSError, ValueError, LookupError, TypeError)
_RESTORE = "Restore it from a copy, or fly its mission again."


class IsSweep(LanderError):
    """The file is a sweep's table, which the gate also takes as a baseline."""


def load(path: PathLike) -> Flight:
    """Open a stored flight of any format, and check that it is undamaged.

    No file that the flight names is read or run.

    Args:
        path: A `.parquet` file that lander wrote.
    """
    where = display_path(path)
    if not os.path.isfile(path):
        if os.path.islink(path) and not os.path.exists(path):
            cause = f"is a broken link, to {Path(path).readlink()}"
            raise LanderError(cause, where, "Restore what it points to, or remove it.")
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
        with report_out_of_memory(where):
            return _decode(file, source, where)
    except _FAULTS as error:
        file.seek(-4, os.SEEK_END)
        raise _damaged(error if file.read(4) == b"PAR1" else "cut off", where) from None


def as_flight(flight: Flight | PathLike) -> Flight:
    return flight if isinstance(flight, Flight) else load(flight)


def _flight_meant(name: str) -> str | None:
    """Suggest the flight that was meant by a name without its ending, or by a mission's name."""
    stem = name.removesuffix(".parquet").removesuffix(".toml")
    flight, mission = f"{stem}.parquet", f"{stem}.toml"
    if os.path.isfile(flight):
        return f"Did you mean {display_path(flight)}?"
    if os.path.isfile(mission):
        command = command_line("run", display_path(mission), "-o", display_path(flight))
        return f"Fly it first: {command}"
    if stem in builtin_missions():
        return f"Fly it first: {command_line('run', stem)}"
    return None


def _opened(path: PathLike) -> tuple[Any, pa.NativeFile]:
    """Open the file both for hashing and for Arrow. A small one is read into memory once."""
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
    return FLIGHT_KEY in (metadata_in(path) or {})


def _decode(file: BinaryIO, source: pa.NativeFile, where: str) -> Flight:
    footer = read_footer(source, where)
    entries = footer.metadata or {}
    if SWEEP_KEY in entries:
        remedy = "`lander sweep --case K -o FILE` stores a case as one."
        raise IsSweep("is the table of a sweep, not a flight", where, remedy)
    if FLIGHT_KEY not in entries:
        raise LanderError(
            "has no lander metadata, so its mission is unknown; pandas, polars and DuckDB drop "
            "that when they rewrite a flight",
            where,
            "Use the original file, or bring this table in with `lander import`.",
        )
    document = migrated_document(read_document(entries[FLIGHT_KEY], where))
    # pyarrow adds this key when it rewrites a file. The other digests still vouch for such a copy.
    if b"ARROW:schema" not in entries or "entities" in document:
        _, stored, digest = file_digests(file)
        if stored != digest:
            raise ValueError("its bytes do not match their digest")

    header = header_of(document, where)
    validate_layout(header, footer)
    columns, rows = header.columns, RowValidator(header)
    reader = pq.ParquetFile(
        source,
        metadata=footer,
        read_dictionary=[column.name for column in columns if column.labels],
        page_checksum_verification=True,
    )
    if header.kind.several_rows and footer.num_row_groups > 1:
        frames: Frames = _on_disk(columns, reader, rows, where)
    else:
        table = reader.read([column.name for column in columns], use_threads=False)
        columns = with_labels(columns, table)
        rows.take(frames := numpy_frames(columns, table))
    rows.finish()
    origin = with_folder(
        header.origin, lambda to: os.path.normpath(Path(where).parent.resolve() / as_name(to))
    )
    entities = NO_ENTITIES
    if index := header.entities:
        entities = Entities(index, blocks_in(reader, index, lambda error: _damaged(error, where)))
    flight = Flight(
        header.mission, frames, header.verdict, origin, columns, header.events, entities
    )
    if flight.hash != document["digests"]["frames"]:
        raise ValueError("its frames do not match their digest")
    return migrated_flight(flight, document["format_version"])


def _on_disk(
    columns: Sequence[Column], reader: pq.ParquetFile, rows: RowValidator, where: str
) -> DiskFrames:
    names = [column.name for column in columns]

    def read(group: int) -> Frames:
        try:
            with report_out_of_memory(where):
                return numpy_frames(columns, reader.read_row_group(group, names, use_threads=False))
        except _FAULTS as error:
            raise _damaged(error, where) from None

    on_disk = DiskFrames(columns, read)
    for group in range(reader.num_row_groups):
        rows.take(block := read(group))
        on_disk.note(block)
    return on_disk
