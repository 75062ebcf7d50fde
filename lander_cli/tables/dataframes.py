"""Lets a dataframe stand wherever a table's file can."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lander_cli.errors import LanderError, quoted
from lander_cli.files import display_path


@contextmanager
def as_file(table: Any) -> Iterator[Any]:
    """Yield a path or None as it is, and any table that Arrow takes as a temporary file."""
    if table is None or isinstance(table, str | os.PathLike):
        yield table
        return
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        # Arrow would keep an index of evenly spaced whole numbers only in the metadata.
        is_pandas = isinstance(table, getattr(sys.modules.get("pandas"), "DataFrame", ()))
        cells = pa.Table.from_pandas(table, preserve_index=True) if is_pandas else pa.table(table)
    except (pa.ArrowException, TypeError, ValueError) as error:
        remedy = "Give a path, a pandas, polars or Arrow table, or a dictionary of columns."
        raise LanderError(f"is not a table ({error})", quoted(table), remedy) from None
    cells = cells.drop_columns([n for n in cells.column_names if n.startswith("__index_level_")])
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(cells.replace_schema_metadata(), path := Path(folder, "dataframe.parquet"))
        try:
            yield path
        except LanderError as error:
            error.where = error.where.replace(display_path(path), "the dataframe")
            raise
