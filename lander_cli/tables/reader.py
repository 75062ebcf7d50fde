"""From a file of any format to its cells. The content decides the format, not just the name."""

import io
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from lander_cli.errors import LanderError, report_out_of_memory
from lander_cli.files import PathLike, decode, display_path, read_bytes
from lander_cli.tables.autopilot_logs import read_autopilot_log
from lander_cli.tables.columnar import is_parquet, read_parquet
from lander_cli.tables.cuts import warn_of_cut, without_holes, without_unwritten_end
from lander_cli.tables.delimited import read_delimited
from lander_cli.tables.options import TableOptions
from lander_cli.tables.printouts import read_printout
from lander_cli.tables.table import ANY_ROWS, RowLimit, Table

_FORMATS = "Save it as CSV, TSV, JSON, JSON Lines, Parquet, .xlsx or .npz."
_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an Excel workbook in the old .xls format, or one with a password",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF-": "a PDF",
}
_JSON_START = re.compile(r'\s*+(?:\{\s*+"|\[\s*+[\[{])')
_TITLE_LINES, _BYTES_AT_ONCE = 300, 8_000_000


def read_table(
    path: PathLike,
    names: Collection[str] = (),
    limit: RowLimit = ANY_ROWS,
    options: TableOptions | None = None,
) -> Table:
    """Read a table that has at least one row. `names` are the keys of the columns to expect."""
    options = options or TableOptions(lambda *_: "")
    with report_out_of_memory(where := display_path(path)):
        data = read_bytes(path)
        table = _binary(data, where, names, limit, options) or _text(
            data, Path(path).suffix.lower(), where, names, limit, options
        )
    if options.sheet is not None and not table.has_sheets:
        cause = f"cannot take effect: {where} is not an .xlsx workbook, nor JSON with named tables"
        raise options.error("sheet", options.sheet, "", cause, "Leave it out.")
    if not len(table.places) or not table.headers:
        raise LanderError("has no rows", where, "Write a header and at least one row.")
    limit.check(len(table.places), where)
    return table


def _binary(
    data: bytes, path: str, names: Collection[str], limit: RowLimit, options: TableOptions
) -> Table | None:
    members = _members(data, path) if data.startswith(b"PK\x03\x04") else None
    if members and "xl/workbook.xml" in members:
        from lander_cli.tables.workbook import read_workbook

        table = read_workbook(data, sum(members.values()), path, names, options)
        return replace(table, has_sheets=True)
    if data.startswith(b"\x93NUMPY") or (members and all(m.endswith(".npy") for m in members)):
        from lander_cli.tables.numpy_files import read_numpy

        return read_numpy(data, sum((members or {}).values()), path, limit)
    if members is not None:
        raise LanderError("is a zip archive, or a workbook that is not .xlsx", path, _FORMATS)
    for start, what in _FOREIGN.items():
        if data.startswith(start):
            raise LanderError(f"is {what}", path, _FORMATS)
    return read_parquet(data, path, limit) if is_parquet(data) else read_autopilot_log(data, path)


def _members(data: bytes, path: str) -> dict[str, int]:
    """Return the files in a zip archive, with their unpacked sizes."""
    import zipfile

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return {member.filename: member.file_size for member in archive.infolist()}
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        cause = "is a workbook or another zip archive that is damaged or cut off"
        raise LanderError(cause, path, _FORMATS) from None


def _text(
    data: bytes,
    suffix: str,
    path: str,
    names: Collection[str],
    limit: RowLimit,
    options: TableOptions,
) -> Table:
    if suffix == ".tlog":
        remedy = "Import the autopilot's own .bin or .ulg, or write a CSV with mavlogdump.py."
        raise LanderError("is a ground station's MAVLink log", path, remedy)
    data, cut = without_unwritten_end(data)
    _check_lines(data, path, limit)
    text = decode(data, path)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if len(re.findall(r"[\x01-\x08]|\x00+", text[:1000])) > 20 or text.startswith("\0"):
        raise LanderError("is neither text nor Parquet", path, _FORMATS)
    is_json = suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text)
    if cut:
        text = text if is_json else text[: text.rfind("\n") + 1]
        warn_of_cut(path, text.count("\n") + 1, "ends in bytes that were never written")
    if "\0" in text:
        text = without_holes(text, path)
    if is_json:
        from lander_cli.tables.records import read_json

        return read_json(text, path, options)
    # A user who picks a printout's cells by number counts its names too.
    counted = any(str(source).isdecimal() for source in options.map.values())
    printout = None if counted else read_printout(text, path, names)
    return printout or read_delimited(text, path, names)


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
