"""Columns between NumPy and Arrow, and their hash.

Arrays cross as buffers, because `pyarrow.array` imports pandas wherever that is installed, which
takes longer than a flight.
"""

import hashlib
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lander_cli.kinds.protocol import Column, Frames

_TYPE_IDS = {name: pa.type_for_alias(name).id for name in ("float64", "int64", "int32")}


class Hasher:
    """SHA-256 over each column's name and the SHA-256 of its values, so it can be streamed."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._digests = [(column, hashlib.sha256()) for column in columns]

    def add(self, frames: Frames) -> None:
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

    def hexdigest(self) -> str:
        parts = [f"{column.name}\n".encode() + digest.digest() for column, digest in self._digests]
        return hashlib.sha256(b"".join(parts)).hexdigest()


def hash_frames(columns: Sequence[Column], frames: Frames) -> str:
    hasher = Hasher(columns)
    hasher.add(frames)
    return hasher.hexdigest()


def arrow_table(columns: Sequence[Column], frames: Frames) -> pa.Table:
    arrays = [_to_arrow(column, frames[column.name]) for column in columns]
    return pa.Table.from_arrays(arrays, names=[column.name for column in columns])


def numpy_frames(columns: Sequence[Column], table: pa.Table) -> Frames:
    """Raises ValueError for a column that does not hold what it should."""
    return {column.name: _to_numpy(column, table.column(column.name)) for column in columns}


def _to_arrow(column: Column, values: NDArray[Any]) -> pa.Array:
    if column.labels:
        offsets = np.zeros(len(values) + 1, np.int32)
        np.cumsum(np.array([len(label) for label in column.labels])[values], out=offsets[1:])
        text = pa.py_buffer(_spelled(column.labels, values))
        return pa.Array.from_buffers(pa.string(), len(values), [None, pa.py_buffer(offsets), text])
    gaps = np.isnan(values)
    valid = pa.py_buffer(np.packbits(~gaps, bitorder="little")) if gaps.any() else None
    data = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.type_for_alias(column.dtype), len(values), [valid, data])


def _to_numpy(column: Column, values: pa.ChunkedArray) -> NDArray[Any]:
    if values.num_chunks == 1:
        return _chunk_to_numpy(column, values.chunk(0))
    return np.concatenate([_chunk_to_numpy(column, chunk) for chunk in values.chunks])


def _chunk_to_numpy(column: Column, chunk: pa.Array) -> NDArray[Any]:
    if column.labels:
        if not pa.types.is_dictionary(chunk.type):
            raise ValueError(f"column {column.name} is not text")
        words = chunk.dictionary[: len(column.labels) + 1].to_pylist()
        if len(words) > len(column.labels) or not set(words) <= set(column.labels):
            raise ValueError(f"column {column.name} holds other than {', '.join(column.labels)}")
        codes = [column.labels.index(word) for word in words]
        indexes = _chunk_to_numpy(Column(column.name, dtype="int32"), chunk.indices)
        labelled: NDArray[Any] = np.array(codes, column.dtype)[indexes]
        return labelled
    if chunk.type.id != _TYPE_IDS[column.dtype]:
        raise ValueError(f"column {column.name} is {chunk.type}, not {column.dtype}")
    valid, data = chunk.buffers()
    part = slice(chunk.offset, chunk.offset + len(chunk))
    values = np.frombuffer(data, column.dtype, part.stop)[part]
    if not chunk.null_count:
        return values
    if column.dtype != "float64":
        raise ValueError(f"column {column.name} has gaps")
    return np.where(
        np.unpackbits(np.frombuffer(valid, "u1"), bitorder="little")[part], values, np.nan
    )


def _spelled(labels: Sequence[str], codes: NDArray[Any]) -> bytes:
    """Every row's label, end to end. A label lasts many rows, so this goes run by run."""
    edges = [0, *(np.flatnonzero(codes[1:] != codes[:-1]) + 1).tolist(), len(codes)]
    return b"".join(labels[codes[start]].encode() * (end - start) for start, end in pairwise(edges))
