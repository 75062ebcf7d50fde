"""Small operations on columns of cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

TEXT = pa.large_string()
Flags = NDArray[np.bool_]


def text_array(cells: Sequence[str]) -> pa.Array:
    return pa.array(cells, TEXT)


def to_numpy(array: pa.Array, dtype: str = "float64") -> NDArray[Any]:
    """Cast an array without nulls. Raises ArrowInvalid if a cell cannot be cast."""
    return np.asarray(array.cast(dtype))


def to_flags(array: pa.Array) -> Flags:
    """Convert a boolean array, in which null is false."""
    return np.asarray(array.fill_null(False))


def matching(cells: pa.Array, pattern: str) -> Flags:
    return to_flags(pc.match_substring_regex(cells, pattern))


def may_have_letters(cells: pa.Array) -> bool:
    """Whether any byte of a column of text is beyond the digits and their signs."""
    data = cells.buffers()[2] if cells.type == TEXT else None
    return bool(np.frombuffer(data or b"", np.uint8).max(initial=0) >= ord("A"))


def contains(cells: pa.Array, mark: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, mark)).as_py())


def distinct(cells: pa.Array) -> tuple[list[str], NDArray[Any]]:
    """Return the different cells in order of appearance, and each row's index among them."""
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    words = [word or "" for word in encoded.dictionary.to_pylist()]
    return words, to_numpy(encoded.indices, "int32")


def element_of(cells: pa.Array, place: int) -> pa.Array:
    """Return an element of each array, or null. As text, one is `[5, 3]`, `(5; 3)` or `X=5 Y=3`."""
    if cells.type == TEXT:
        inner = pc.replace_substring_regex(cells, r"^[^(\[{<]*[(\[{<]\s*|\s*[)\]}>]*\s*$", "")
        inner = pc.replace_substring_regex(inner, r"\b[XYZPR]=", "")
        between = r"\s*;\s*" if contains(cells, ";") else r"\s*,\s*|\s+"
        cells = pc.split_pattern_regex(pc.utf8_trim_whitespace(inner), between)
    elif not pa.types.is_nested(cells.type):
        return pa.nulls(len(cells), TEXT)
    lengths = to_numpy(pc.list_value_length(cells).fill_null(0), "int64")
    places = pa.array(np.cumsum(lengths) - lengths + place, mask=lengths <= place)
    return cells.flatten().take(places).cast(TEXT)


def first(flags: Any) -> int | None:
    return int(flags.argmax()) if flags.any() else None
