"""Writes a flight file: the frames as Parquet columns, and the header as JSON in its metadata.

Three digests guard it. `frames` is the flight's hash, `metadata` covers the JSON before it, and
`file` covers every byte, because Parquet's own checksums leave out page headers and the footer.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from lander_cli.errors import LanderError
from lander_cli.files import PathLike, as_text, atomic_write, display_path
from lander_cli.flight.entity_columns import leaf_paths
from lander_cli.flight.header import Header
from lander_cli.flight.metadata import BLANK, FILE_MARK, FLIGHT_KEY, metadata_of
from lander_cli.flight.origin import with_folder
from lander_cli.flight.validation import RowValidator
from lander_cli.missions.layers import path_from
from lander_cli.model.schema import Frames
from lander_cli.tables.footer import check_footer_size, metadata_in

_BYTES_AT_ONCE = 4_000_000


def write_flight(path: PathLike, header: Header, tables: Iterator[pa.Table], digest: str) -> None:
    """Write atomically. The bytes depend only on the flight and the libraries' versions."""
    origin = with_folder(header.origin, partial(_way_to, Path(path).parent.resolve()))
    header, columns = header._replace(origin=origin), header.columns
    first = next(tables)
    with atomic_write(path) as scratch, scratch.open("rb+") as file:
        with pq.ParquetWriter(
            file,
            first.schema,
            compression="zstd",
            use_dictionary=[c.name for c in columns if c.labels]
            + leaf_paths(header.entities, "text"),
            # Some versions of DuckDB reject BYTE_STREAM_SPLIT on integers.
            column_encoding={
                c.name: "BYTE_STREAM_SPLIT" if c.dtype == "float64" else "DELTA_BINARY_PACKED"
                for c in columns
                if not c.labels
            }
            | dict.fromkeys(leaf_paths(header.entities, "float64"), "BYTE_STREAM_SPLIT"),
            write_statistics=False,
            write_page_checksum=True,
            store_schema=False,  # which would hold a second copy of the metadata
        ) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
            writer.add_key_value_metadata({FLIGHT_KEY: metadata_of(header, digest)})
        check_footer_size(file, display_path(path))  # or it could never be opened
        place, _, actual = file_digests(file)
        file.seek(place)
        file.write(actual)


def _way_to(here: Path, folder: str) -> str | None:
    """A way through the root would tell whoever gets the file of this machine's folders."""
    near = Path(folder).resolve().parts[:2] == here.parts[:2]
    return as_text(path_from(here, folder)) if near else None


def check_replaceable(path: PathLike | None, force: bool = False) -> None:
    """Refuse to write over a flight that cannot be made again, unless by `force`."""
    if force or path is None:
        return
    head = (metadata_in(path) or {}).get(FLIGHT_KEY, b"")[:200]
    for source, how in ((b"hand", "flown by hand"), (b"game", "recorded from a game")):
        if b'"origin":{"source":"%b"' % source in head:
            cause = f"was {how}, so it cannot be made again"
            raise LanderError(cause, display_path(path), "Name another file, or add --force.")


def file_digests(file: BinaryIO) -> tuple[int, bytes, bytes]:
    """Return the offset of the `file` digest, its stored value, and the digest of all else."""
    tail = file.seek(-8, os.SEEK_END)
    body = tail - int.from_bytes(file.read(4), "little")  # all that comes before the footer
    file.seek(0)
    digest = hashlib.sha256()
    for done in range(0, body, _BYTES_AT_ONCE):
        digest.update(file.read(min(_BYTES_AT_ONCE, body - done)))
    footer = file.read()
    start = footer.rfind(FILE_MARK) + len(FILE_MARK)
    stop = start + len(BLANK)
    digest.update(memoryview(footer)[:start])
    digest.update(memoryview(footer)[stop:])
    return body + start, footer[start:stop], digest.hexdigest().encode()


def validate_rows(header: Header, blocks: Iterable[Frames]) -> None:
    """Refuse to write another program's numbers if they would be refused when opened."""
    try:
        rows = RowValidator(header)
        for block in blocks:
            rows.take(block)
        rows.finish()
    except ValueError as fault:
        remedy = "Look for a speed, force or time that is far too large."
        where = f"flight {header.mission.name}"
        raise LanderError(f"cannot be stored: {fault}", where, remedy) from None
