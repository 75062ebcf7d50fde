"""Cells between Python, Arrow and NumPy.

They cross as buffers, because `pyarrow.array`, `pyarrow.scalar` and `to_numpy` import pandas
wherever that is installed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

TEXT = pa.large_string()
Flags = NDArray[np.bool_]


def text_array(cells: Sequence[str]) -> pa.Array:
    data = "".join(cells).encode(errors="replace")
    sizes = np.fromiter(map(len, cells), np.int64, len(cells))
    if len(data) != sizes.sum():
        sizes = np.array([len(cell.encode(errors="replace")) for cell in cells], np.int64)
    offsets = np.concatenate(([0], np.cumsum(sizes)))
    return pa.Array.from_buffers(
        TEXT, len(cells), [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    )


def to_numpy(array: pa.Array, dtype: str = "float64") -> NDArray[Any]:
    """An array without nulls, cast to a type. Raises ArrowInvalid if some cell is none."""
    cast = array.cast(pa.type_for_alias(dtype))
    if not len(cast):
        return np.zeros(0, dtype)
    return np.frombuffer(cast.buffers()[1], dtype, cast.offset + len(cast))[cast.offset :]


def to_flags(array: pa.Array) -> Flags:
    """A boolean array, in which null is false."""
    return to_numpy(pc.and_kleene(array, array.is_valid()), "uint8").astype(np.bool_)


def filtered(array: pa.Array, keep: Flags) -> pa.Array:
    if keep.all():
        return array
    bits = pa.py_buffer(np.packbits(keep, bitorder="little"))
    return array.filter(pa.Array.from_buffers(pa.bool_(), len(keep), [None, bits]))


def matching(cells: pa.Array, pattern: str) -> Flags:
    return to_flags(pc.match_substring_regex(cells, pattern))


def contains(cells: pa.Array, mark: str) -> bool:
    """Whether any cell of text holds this ASCII character. They lie end to end in one buffer."""
    if not len(cells):
        return False
    _, offsets, data = cells.buffers()
    start, stop = np.frombuffer(offsets, np.int64)[[cells.offset, cells.offset + len(cells)]]
    return bool(stop > start and (np.frombuffer(data, np.uint8)[start:stop] == ord(mark)).any())


def distinct(cells: pa.Array) -> tuple[list[str], NDArray[Any]]:
    """The different cells in order of appearance, and each row's index among them."""
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    words = [word or "" for word in encoded.dictionary.to_pylist()]
    return words, to_numpy(encoded.indices, "int32")


def first(flags: Any) -> int | None:
    return int(flags.argmax()) if flags.any() else None
