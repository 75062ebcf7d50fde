"""Columns between NumPy and Arrow, and their hash.

Arrays cross as raw buffers, because `pyarrow.array` and `to_numpy` import pandas wherever that is
installed. That adds 0.29 s to a command that takes 0.35 s.
"""

import hashlib
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lander_cli.model.schema import Column, Frames, concatenate

_TYPES = {"float64": pa.float64(), "int64": pa.int64(), "uint64": pa.uint64()}


class Hasher:
    """SHA-256 over each column's name and the SHA-256 of its values, so it can be streamed."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._digests = [(column, hashlib.sha256()) for column in columns]

    def add(self, frames: Frames) -> "Hasher":
        for column, digest in self._digests:
            values = frames[column.name]
            data: Any
            if column.labels:
                data = _spelled([f"{label}\n" for label in column.labels], values)
            else:
                if np.count_nonzero(gaps := np.isnan(values)):  # NaN has many bit patterns
                    values = np.where(gaps, np.nan, values)
                data = np.ascontiguousarray(values, values.dtype.newbyteorder("<"))
            digest.update(data)
        return self

    def hexdigest(self) -> str:
        parts = [f"{column.name}\n".encode() + digest.digest() for column, digest in self._digests]
        return hashlib.sha256(b"".join(parts)).hexdigest()


def arrow_table(columns: Sequence[Column], frames: Frames) -> pa.Table:
    arrays = [_to_arrow(column, frames[column.name]) for column in columns]
    return pa.Table.from_arrays(arrays, names=[column.name for column in columns])


def with_labels(columns: Sequence[Column], table: pa.Table) -> tuple[Column, ...]:
    """Give each extra of text the labels that a table holds, in the order in which they come."""

    def labelled(column: Column) -> Column:
        words = (w for chunk in table[column.name].chunks for w in chunk.dictionary.to_pylist())
        return column._replace(labels=tuple(dict.fromkeys(words)))

    return tuple(labelled(c) if c.role == "extra" and c.labels else c for c in columns)


def numpy_frames(columns: Sequence[Column], table: pa.Table) -> Frames:
    """Convert a table to arrays. Raises ValueError for a column of the wrong type."""
    batches = table.to_batches()
    return concatenate([{c.name: _to_numpy(c, b[c.name]) for c in columns} for b in batches])


def _to_arrow(column: Column, values: NDArray[Any]) -> pa.Array:
    if column.labels:
        offsets = np.zeros(len(values) + 1, np.int32)
        np.cumsum(
            np.array([len(label.encode()) for label in column.labels])[values], out=offsets[1:]
        )
        text = pa.py_buffer(_spelled(column.labels, values))
        return pa.StringArray.from_buffers(len(values), pa.py_buffer(offsets), text)
    if np.isnan(values).any():  # only imports and signals have gaps
        return pa.array(values, from_pandas=True)
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(_TYPES[column.dtype], len(values), [None, data])


def _to_numpy(column: Column, chunk: pa.Array) -> NDArray[Any]:
    if chunk.null_count and column.dtype != "float64":
        raise ValueError(f"column {column.name} has gaps")
    if column.labels:
        words = chunk.dictionary[: len(column.labels) + 1].to_pylist()
        if len(words) > len(column.labels) or not set(words) <= set(column.labels):
            raise ValueError(f"column {column.name} holds other than {', '.join(column.labels)}")
        known = {label: code for code, label in enumerate(column.labels)}
        codes = np.array([known[word] for word in words], column.dtype)
        return codes.take(np.from_dlpack(chunk.indices).astype(np.intp))
    if chunk.type != _TYPES[column.dtype]:
        raise ValueError(f"column {column.name} is {chunk.type}, not {column.dtype}")
    return np.asarray(chunk) if chunk.null_count else np.from_dlpack(chunk)


def _spelled(labels: Sequence[str], codes: NDArray[Any]) -> bytes:
    """Concatenate every row's label. A label lasts many rows, so this works on runs of them."""
    edges = [0, *(np.flatnonzero(codes[1:] != codes[:-1]) + 1).tolist(), len(codes)]
    return b"".join(labels[codes[start]].encode() * (end - start) for start, end in pairwise(edges))
