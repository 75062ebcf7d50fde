"""Parquet, and any other table that Arrow has already given types."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lander_cli.errors import LanderError, quoted
from lander_cli.files import MAX_MEGABYTES, size_of
from lander_cli.numerics.jit import Integers
from lander_cli.tables.arrays import TEXT
from lander_cli.tables.table import OpaqueColumnError, RowLimit, Table, check_width

# Either end of a flight's metadata, which shows in its bytes even if the footer is damaged.
_FLIGHT_MARKS = (b'{"format_version":', b'"digests":{"frames":"')
_WORDS = (pa.string(), TEXT, pa.bool_())


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") or data.endswith(b"\0PAR1")


def holds_flight(data: bytes) -> bool:
    return is_parquet(data) and any(mark in data for mark in _FLIGHT_MARKS)


def read_parquet(data: bytes, path: str, limit: RowLimit) -> Table:
    import pyarrow.parquet as pq

    from lander_cli.tables.footer import read_footer
    from lander_cli.tables.unpacked_size import unpacks_beyond

    if holds_flight(data):
        raise LanderError(
            "is a flight or a damaged one, not a plain table",
            path,
            "`lander show` tells which; `lander export` writes a whole one as a table.",
        )
    try:
        footer = read_footer(pa.BufferReader(data), path)
        limit.check(footer.num_rows, path)
        check_width(footer.num_columns, path)
        if unpacks_beyond(data, footer, MAX_MEGABYTES * 1_000_000):
            cause = f"is over the limit of {size_of(MAX_MEGABYTES)} once unpacked"
            raise LanderError(cause, path, "Keep only the columns and rows that are needed.")
        file = pq.ParquetFile(
            pa.BufferReader(data), metadata=footer, page_checksum_verification=True
        )
        cells = flattened(file.read(use_threads=False))
        cells.validate(full=True)
        return table_of_arrow(path, cells, np.arange(1, len(cells) + 1), "record")
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        detail = str(error).partition("\n")[0][:120] if data.endswith(b"PAR1") else "cut off"
        remedy = "Restore it from a copy, or write it again."
        raise LanderError(f"is damaged ({detail})", path, remedy) from None


def flattened(cells: pa.Table) -> pa.Table:
    """Give each field of a structure a column, as `pos.x`. An empty structure has none."""
    while any(map(pa.types.is_struct, cells.schema.types)):
        cells = cells.flatten()
    return cells


def table_of_arrow(path: str, cells: pa.Table, places: Integers, noun: str) -> Table:
    check_width(cells.num_columns, path)
    headers = [
        f"{field.name} ({field.type.unit})" if pa.types.is_duration(field.type) else field.name
        for field in cells.schema
    ]

    def column(index: int) -> pa.Array:
        values = cells.column(index)
        try:
            if pa.types.is_timestamp(values.type):  # as UTC, which needs no table of zones
                values = values.cast(pa.timestamp(values.type.unit))
            if _element_type(values) in _WORDS:  # as JSON has them, so that a message counts
                words = pc.binary_join(values.cast(pa.list_(pa.string())), ", ")
                values = pc.binary_join_element_wise("[", words, "]", "")
            # A float32 goes by way of text, so that its 0.4 is 0.4 and not 0.4000000059604645.
            return (values if values.type == pa.float64() else values.cast(TEXT)).combine_chunks()
        except pa.ArrowException:
            raise OpaqueColumnError(
                f"column {quoted(headers[index])} holds {values.type}",
                path,
                "Store one number or text in each cell, or choose an array's element, as in "
                f"{headers[index]}.0.",
            ) from None

    def arrays(index: int) -> pa.Array:
        values = cells.column(index)
        element = _element_type(values)
        listed = element is not None and not pa.types.is_nested(element)
        return values.combine_chunks() if listed else column(index)

    return Table(path, headers, column, places, noun, arrays=arrays)


def _element_type(values: pa.ChunkedArray) -> pa.DataType | None:
    return values.type.value_type if hasattr(values.type, "value_field") else None
