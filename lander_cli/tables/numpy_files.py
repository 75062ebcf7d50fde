"""NumPy's `.npz` and `.npy`. Each array is a column, and a second axis gives `pos.0`, `pos.1`."""

import io
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lander_cli.errors import LanderError, quoted, warn
from lander_cli.files import MAX_MEGABYTES, size_of
from lander_cli.tables.columnar import table_of_arrow
from lander_cli.tables.table import MAX_COLUMNS, RowLimit, Table, check_width


def read_numpy(data: bytes, size: int, path: str, limit: RowLimit) -> Table:
    if size > MAX_MEGABYTES * 1_000_000:
        cause = f"is over the limit of {size_of(MAX_MEGABYTES)} once unpacked"
        raise LanderError(cause, path, "Keep only the arrays that are needed.")
    try:
        arrays, pickled = _loaded(data)
    except MemoryError:
        raise
    except Exception as error:  # NumPy passes on whatever zip, zlib or its header's parser raise
        cause = f"is a NumPy file that cannot be read ({str(error)[:120]})"
        raise LanderError(cause, path, "Save plain arrays again, with numpy.savez.") from None
    arrays = {name: array for name, array in arrays.items() if array.ndim and array.size}
    lengths = Counter(len(array) for array in arrays.values() if array.ndim < 3)
    rows = max(lengths, default=0)
    limit.check(rows, path)
    columns, odd = [], pickled
    for name, array in arrays.items():
        # An episode has one more state than it has actions.
        if len(array) >= rows - 1 and (found := list(_columns(name, array))):
            columns += found
            check_width(len(columns), path)
        else:
            odd.append(name)
    if odd:
        names = ", ".join(quoted(name) for name in odd[:10])
        warn(f"{path}: ignoring {names}: only numbers or text in {rows:,} rows can be columns")
    padded = [pa.chunked_array([c, pa.nulls(rows - len(c), c.type)]) for _, c in columns]
    cells = pa.table(padded, names=[name for name, _ in columns])
    return table_of_arrow(path, cells, np.arange(1, rows + 1), "record")


def _loaded(data: bytes) -> tuple[dict[str, NDArray[Any]], list[str]]:
    """Return the arrays, and the names of those that hold Python objects, which are never read."""
    file = np.load(io.BytesIO(data), allow_pickle=False)
    if isinstance(file, np.ndarray):
        return {"": file}, []
    arrays, pickled = {}, []
    for name in file.files:
        try:
            arrays[name] = np.asarray(file[name])
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            pickled.append(name)
    return arrays, pickled


def _columns(name: str, array: NDArray[Any]) -> Iterator[tuple[str, pa.Array]]:
    if array.dtype.names:
        for field in array.dtype.names:
            yield from _columns(field, array[field])
    elif array.ndim == 2 and array.shape[1] <= MAX_COLUMNS:
        for index, values in enumerate(array.T):
            yield from _columns(f"{name}.{index}" if name and array.shape[1] > 1 else name, values)
    elif array.ndim == 1 and array.dtype.kind in "biufUMm":
        if array.dtype.kind in "Mm":
            array = array.astype(f"{array.dtype.kind}8[us]")
        elif array.dtype.kind == "f" and array.itemsize != 4:
            array = array.astype(np.float64)
        yield name, pa.array(array.astype(array.dtype.newbyteorder("=")))
