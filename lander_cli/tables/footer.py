"""Opens Parquet, first refusing a footer that would take too long or too much memory to read."""

import os
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lander_cli.errors import LanderError
from lander_cli.files import PathLike, display_path

MAX_FOOTER_MEGABYTES = 64
MAX_GROUPS = 50_000


def check_footer_size(file: Any, where: str) -> None:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - 8, 0))
    tail = file.read(8)
    # A length that the file cannot hold is damage, which Arrow reports.
    if tail[4:] == b"PAR1" and MAX_FOOTER_MEGABYTES * 1e6 < _length(tail) < size:
        raise LanderError(
            f"has {_length(tail) / 1e6:,.0f} MB of metadata, which is over the limit of "
            f"{MAX_FOOTER_MEGABYTES} MB",
            where,
            "Store less in it: at most 1,000,000 terrain points, and bodies as a [[fill]].",
        )


def _length(tail: bytes) -> int:
    return int.from_bytes(tail[:4], "little")


def read_footer(source: pa.NativeFile, where: str) -> pq.FileMetaData:
    check_footer_size(source, where)
    try:
        return pq.ParquetFile(source, thrift_container_size_limit=MAX_GROUPS).metadata
    except OSError as error:
        if "Exceeded size limit" not in str(error):
            raise
        cause = f"is damaged, or over the limit of {MAX_GROUPS:,} row groups or columns"
        raise LanderError(cause, where, "Write it again, in larger row groups.") from None


def columns_of(footer: pq.FileMetaData) -> pq.ParquetSchema:
    """Return the schema.

    `footer.schema` would make a reference cycle that keeps the footer in memory.
    """
    return pq.ParquetSchema(footer)


def chunks_of(footer: pq.FileMetaData, column: int) -> Iterator[pq.ColumnChunkMetaData]:
    """Yield the footer's entry for one column in each row group."""
    return (footer.row_group(group).column(column) for group in range(footer.num_row_groups))


def metadata_in(path: PathLike) -> dict[bytes, bytes] | None:
    """Return a Parquet file's metadata, or None if it has no footer that can be read."""
    if not os.path.isfile(path):  # a pipe can be read only once
        return None
    try:
        with pa.OSFile(os.fsencode(path)) as source:
            return read_footer(source, display_path(path)).metadata or {}
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError):
        return None
