"""Entities in a flight file: each list is a column of lists of structs, which SQL can unnest."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from lander_cli.flight.entities import BLOCK_FRAMES, ID, Block, Crowd, EntityIndex
from lander_cli.numerics.jit import Floats

# A number that moves takes 6 bytes or more with every digit, and about 2 with these.
MOST_EXACT_VALUES, KEPT_BITS = 1_000_000, 20
ROUNDING = 2.0**-KEPT_BITS  # the most by which that moves a value, as a share of it
VALUES_IN_A_GROUP = 1_000_000
_MOST_VALUES_READ = 200_000_000  # in a row group


def as_stored(index: EntityIndex) -> EntityIndex:
    return replace(index, rounded=index.rounded or index.values > MOST_EXACT_VALUES)


def rounded(name: str, values: Floats) -> Floats:
    """Return a field's values to six digits. Ids and whole numbers stay exact."""
    if name == ID or values.dtype == object:
        return values
    shares, powers = np.frexp(values)
    near: Floats = np.ldexp(np.rint(shares / ROUNDING) * ROUNDING, powers)
    return np.where(values == np.rint(values), values, near)


def leaf_paths(index: EntityIndex, kind: str) -> list[str]:
    return [
        f"{name}.list.element.{field}"
        for name, fields in index.lists.items()
        for field in fields
        if fields[field] == kind
    ]


def with_lists(table: pa.Table, block: Block, index: EntityIndex) -> pa.Table:
    for name, (counts, fields) in block.items():
        values = [_to_arrow(rounded(k, v) if index.rounded else v) for k, v in fields.items()]
        offsets = np.concatenate(([0], counts.cumsum())).astype(np.int32)
        edges = pa.Array.from_buffers(pa.int32(), len(offsets), [None, pa.py_buffer(offsets)])
        objects = pa.StructArray.from_arrays(values, list(fields))
        table = table.append_column(name, pa.ListArray.from_arrays(edges, objects))
    return table


def blocks_in(
    reader: pq.ParquetFile, index: EntityIndex, damaged: Callable[[Exception], Exception]
) -> Callable[[], Iterator[Block]]:
    """Check the footer, and return what reads the blocks. Raises ValueError."""
    schema = reader.schema_arrow
    for name, fields in index.lists.items():
        types = [(k, pa.string() if kind == "text" else pa.float64()) for k, kind in fields.items()]
        if schema.names.count(name) != 1 or schema.field(name).type != pa.list_(pa.struct(types)):
            raise ValueError(f"it has no list of entities {name}")
    groups = [reader.metadata.row_group(number) for number in range(reader.num_row_groups)]
    for group in groups:
        chunks = [group.column(at) for at in range(group.num_columns)]
        if sum(c.num_values + c.total_uncompressed_size // 8 for c in chunks) > _MOST_VALUES_READ:
            raise ValueError("a row group has too many entities to read at once")
    if any(group.num_rows % BLOCK_FRAMES for group in groups[:-1]):
        raise ValueError("its row groups do not hold whole blocks of entities")

    def blocks() -> Iterator[Block]:
        try:
            for number in range(len(groups)):
                table = reader.read_row_group(number, list(index.lists), use_threads=False)
                for first in range(0, table.num_rows, BLOCK_FRAMES):
                    part = table.slice(first, BLOCK_FRAMES)
                    yield {k: _crowd(part[k].chunks, fields) for k, fields in index.lists.items()}
        except (pa.ArrowException, OSError) as error:
            raise damaged(error) from None

    return blocks


def _crowd(chunks: Sequence[pa.ListArray], fields: Mapping[str, str]) -> Crowd:
    lists = pa.concat_arrays(chunks)
    arrays = zip(fields, lists.flatten().flatten(), strict=True)
    counts = np.diff(np.from_dlpack(lists.offsets)).astype(np.int64)
    return Crowd(counts, {name: _to_numpy(array) for name, array in arrays})


# As in `arrow.py`, raw buffers keep pyarrow from importing pandas.
def _to_arrow(values: NDArray[Any]) -> pa.Array:
    if values.dtype == object:
        texts = [(text or "").encode(errors="replace") for text in values]
        there = np.array([text is not None for text in values], bool)
        offsets = np.cumsum([0, *map(len, texts)]).astype(np.int32)
        kind, data = pa.string(), [offsets, b"".join(texts)]
    else:
        kind, there, data = pa.float64(), ~np.isnan(values), [np.ascontiguousarray(values)]
    buffers = [np.packbits(there, bitorder="little"), *data]
    return pa.Array.from_buffers(kind, len(values), list(map(pa.py_buffer, buffers)))


def _to_numpy(array: pa.Array) -> NDArray[Any]:
    if array.type == pa.string():
        return np.array(array.to_pylist(), object)
    values = np.frombuffer(array.buffers()[1] or b"", np.float64)[array.offset :][: len(array)]
    if not array.null_count:
        return values
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return np.where(bits[array.offset :][: len(array)], values, np.nan)
