"""From a file of any format to its cells. The content decides the format, not just the name."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np

from lander_cli.errors import LanderError, report_out_of_memory
from lander_cli.files import PathLike, decode, display_path, read_bytes
from lander_cli.tables.columnar import is_parquet, read_parquet
from lander_cli.tables.delimited import read_delimited
from lander_cli.tables.table import ANY_ROWS, RowLimit, Table

_FORMATS = "Save it as CSV, TSV, JSON, JSON Lines or Parquet."
_FOREIGN = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF-": "a PDF",
}
_JSON_START = re.compile(r'\s*+(?:\{\s*+"|\[\s*+[\[{])')
_TITLE_LINES, _BYTES_AT_ONCE = 300, 8_000_000


def read_table(path: PathLike, names: Collection[str] = (), limit: RowLimit = ANY_ROWS) -> Table:
    """Read a table that has at least one row. `names` are the keys of the columns to expect."""
    with report_out_of_memory(where := display_path(path)):
        table = _parsed(read_bytes(path), Path(path).suffix.lower(), where, names, limit)
    if not len(table.places) or not table.headers:
        raise LanderError("has no rows", where, "Write a header and at least one row.")
    limit.check(len(table.places), where)
    return table


def _parsed(data: bytes, suffix: str, path: str, names: Collection[str], limit: RowLimit) -> Table:
    if is_parquet(data):
        return read_parquet(data, path, limit)
    for start, what in _FOREIGN.items():
        if data.startswith(start):
            raise LanderError(f"is {what}", path, _FORMATS)
    _check_lines(data, path, limit)
    text = decode(data, path)
    if len(re.findall(r"[\x00-\x08]", text[:1000])) > 20:
        raise LanderError("is neither text nor Parquet", path, _FORMATS)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        from lander_cli.tables.records import read_json

        return read_json(text, path)
    return read_delimited(text, path, names)


def _check_lines(data: bytes, path: str, limit: RowLimit) -> None:
    """Refuse too many rows by counting lines, since parsing them could run out of memory first."""
    if len(data) < 2 * limit.most:
        return
    opens_row = np.zeros(256, np.bool_)
    opens_row[list(b"{" if data[:1000].lstrip()[:1] in b"[{" else b"-0123456789")] = True
    codes, rows = np.frombuffer(data, np.uint8), -_TITLE_LINES
    for start in range(0, len(data), _BYTES_AT_ONCE):
        part = codes[start : start + _BYTES_AT_ONCE + 1]
        rows += int(opens_row[part[1:][part[:-1] == ord("\n")]].sum())
        limit.check(rows, path)
