"""From a file of any format to its cells. The content decides the format, not just the name."""

import re
from collections.abc import Collection
from pathlib import Path

from lander_cli.errors import LanderError
from lander_cli.files import PathLike, decode, read_bytes, shown
from lander_cli.tables.columnar import is_parquet, read_parquet
from lander_cli.tables.delimited import read_delimited
from lander_cli.tables.table import Table

MAX_MEGABYTES = 1000

_FORMATS = "Save it as CSV, TSV, JSON, JSON Lines or Parquet."
_FOREIGN = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF-": "a PDF",
}
_JSON_START = re.compile(r'\s*+(?:\{\s*+"|\[\s*+[\[{])')


def read_table(path: PathLike, names: Collection[str] = ()) -> Table:
    """`names` are the keys of the columns to expect. The table has at least one row."""
    table = _parsed(read_bytes(path, MAX_MEGABYTES), Path(path).suffix.lower(), shown(path), names)
    if not len(table.places) or not table.headers:
        raise LanderError("has no rows", table.path, "Write a header and at least one row.")
    return table


def _parsed(data: bytes, suffix: str, path: str, names: Collection[str]) -> Table:
    if is_parquet(data):
        return read_parquet(data, path)
    for start, what in _FOREIGN.items():
        if data.startswith(start):
            raise LanderError(f"is {what}", path, _FORMATS)
    text = decode(data)
    if len(re.findall(r"[\x00-\x08]", text[:1000])) > 20:
        raise LanderError("is neither text nor Parquet", path, _FORMATS)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        from lander_cli.tables.records import read_json

        return read_json(text, path)
    return read_delimited(text, path, names)
