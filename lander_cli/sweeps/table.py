"""The sweep's Parquet table, written as the cases come; and its hash."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lander_cli.files import PathLike, replacing
from lander_cli.flight.parquet import SWEEP_KEY
from lander_cli.sweeps.blocks import Block
from lander_cli.version import __version__

FORMAT_VERSION = 1


class TableHash:
    """As for a flight: one running SHA-256 a column, so the size of the blocks cannot matter."""

    def __init__(self) -> None:
        self._columns: dict[str, Any] = {}

    def add(self, block: Block) -> None:
        for name, values in block.items():
            if values.dtype != object:  # the reasons follow from the margins
                same_nan = (
                    np.where(np.isnan(values), np.nan, values) if values.dtype == float else values
                )
                data = same_nan.astype(values.dtype.newbyteorder("<"), copy=False).tobytes()
                self._columns.setdefault(name, hashlib.sha256()).update(data)

    def hexdigest(self) -> str:
        parts = (
            f"{name}\n".encode() + part.digest() for name, part in sorted(self._columns.items())
        )
        return hashlib.sha256(b"".join(parts)).hexdigest()


@contextmanager
def table_writer(
    path: PathLike | None, outcomes: Sequence[str], whole: Sequence[str], about: dict[str, Any]
) -> Iterator[Callable[[Block], None]]:
    """Yields a function that writes a block. `about`, as it is by the end, becomes the metadata."""
    if path is None:
        yield lambda block: None
        return
    writers: list[pq.ParquetWriter] = []

    def array(name: str, values: Any) -> pa.Array:
        if name in ("outcome", "against_outcome"):
            return pa.array(outcomes).take(pa.array(values))
        if name in whole:
            return pa.array(values, pa.int64(), mask=~(np.abs(values) < 2**63), safe=False)
        return pa.array(values, pa.string() if values.dtype == object else None, from_pandas=True)

    with replacing(path) as scratch, scratch.open("wb") as file:

        def write(block: Block) -> None:
            table = pa.table({name: array(name, values) for name, values in block.items()})
            if not writers:
                texts = [field.name for field in table.schema if field.type == pa.string()]
                options = {
                    "compression": "zstd",
                    "write_page_checksum": True,
                    "store_schema": False,
                }
                writers.append(
                    pq.ParquetWriter(file, table.schema, use_dictionary=texts, **options)
                )
            writers[0].write_table(table)

        try:
            yield write
            document = {"format_version": FORMAT_VERSION, "version": __version__, **about}
            writers[0].add_key_value_metadata(
                {SWEEP_KEY: json.dumps(document, separators=(",", ":"))}
            )
        finally:
            for writer in writers:
                writer.close()
