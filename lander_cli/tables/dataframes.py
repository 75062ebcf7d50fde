"""Lets a dataframe stand wherever a table's file can."""

import os
import sys
import tempfile
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lander_cli.errors import LanderError, quoted
from lander_cli.files import display_path

_NAME = "the dataframe"


@contextmanager
def as_file(table: Any) -> Iterator[Any]:
    """Yield a path or None as it is, and any table that Arrow takes as a temporary file."""
    if table is None or isinstance(table, str | os.PathLike):
        yield table
        return
    import pyarrow as pa
    import pyarrow.parquet as pq

    from lander_cli.tables.columnar import flattened

    for name, cells in table.items() if isinstance(table, Mapping) else ():
        if isinstance(cells, Mapping | Set | str):  # Arrow would take its keys, or its letters
            cause = f"column {quoted(name)} is a {type(cells).__name__}, not a list of values"
            raise LanderError(cause, _NAME, 'Give the dataframe itself, or its to_dict("list").')
    try:
        # Arrow would keep an index of evenly spaced whole numbers only in the metadata.
        is_pandas = isinstance(table, getattr(sys.modules.get("pandas"), "DataFrame", ()))
        cells = pa.Table.from_pandas(table, preserve_index=True) if is_pandas else pa.table(table)
        cells = flattened(cells)
    except (pa.ArrowException, TypeError, ValueError) as error:
        remedy = "Give a path, a pandas, polars or Arrow table, or a dictionary of columns."
        raise LanderError(f"is not a table ({error})", quoted(table), remedy) from None
    cells = cells.drop_columns([n for n in cells.column_names if n.startswith("__index_level_")])
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(cells.replace_schema_metadata(), path := Path(folder, "dataframe.parquet"))
        try:
            yield path
        except LanderError as error:
            error.where = error.where.replace(display_path(path), _NAME)
            raise
