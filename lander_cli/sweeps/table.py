"""The sweep's Parquet table, written as the cases come; and its hash."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lander_cli.files import PathLike, atomic_write
from lander_cli.flight.arrow import Hasher
from lander_cli.flight.metadata import SWEEP_KEY
from lander_cli.model.schema import Column
from lander_cli.sweeps.blocks import Block
from lander_cli.version import __version__

FORMAT_VERSION = 2


def hasher_for(block: Block) -> Hasher:
    """Hash a table as a flight is hashed, with its columns in order of name.

    The reasons are left out, since they follow from the margins.
    """
    return Hasher([Column(name) for name in sorted(block) if block[name].dtype != object])


def arrow_cases(block: Block, outcomes: Sequence[str], whole: Sequence[str]) -> pa.Table:
    """Convert a block. `whole` are the varied keys that take whole numbers."""

    def array(name: str, values: Any) -> pa.Array:
        if name in ("outcome", "against_outcome"):
            return pa.array(outcomes).take(pa.array(values))
        if name in whole:
            return pa.array(values, pa.int64(), mask=~(np.abs(values) < 2**63), safe=False)
        return pa.array(values, pa.string() if values.dtype == object else None, from_pandas=True)

    return pa.table({name: array(name, values) for name, values in block.items()})


@contextmanager
def table_writer(
    path: PathLike | None, outcomes: Sequence[str], whole: Sequence[str], about: dict[str, Any]
) -> Iterator[Callable[[Block], None]]:
    """Yields a function that writes a block. `about`, as it is by the end, becomes the metadata."""
    if path is None:
        yield lambda block: None
        return
    writer: Any = None

    with atomic_write(path) as scratch, scratch.open("wb") as file, ExitStack() as stack:

        def write(block: Block) -> None:
            nonlocal writer
            table = arrow_cases(block, outcomes, whole)
            writer = writer or stack.enter_context(
                pq.ParquetWriter(
                    file,
                    table.schema,
                    use_dictionary=[f.name for f in table.schema if f.type == pa.string()],
                    compression="zstd",
                    write_page_checksum=True,
                    store_schema=False,
                )
            )
            writer.write_table(table)

        yield write
        document = {"format_version": FORMAT_VERSION, "version": __version__, **about}
        writer.add_key_value_metadata({SWEEP_KEY: json.dumps(document, separators=(",", ":"))})
