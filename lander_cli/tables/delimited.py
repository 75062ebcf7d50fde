"""CSV and its relatives. Arrow reads regular rows, and Python's `csv` reads all the others.

Arrow refuses ragged rows and does not report line numbers. `csv` alone takes 2.7 s for a million
rows where Arrow takes 1.3 s, which would miss the `tables` benchmark's budget.
"""

import csv
import io
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

import pyarrow as pa
import pyarrow.csv

from lander_cli.errors import LanderError
from lander_cli.tables.arrays import TEXT, matching
from lander_cli.tables.layout import COMMENT, GAP, SPACES, find_layout
from lander_cli.tables.table import Table, check_width, filled_lines, table_of_rows

_HEAD_LINES, _HEAD_CHARACTERS = 300, 500_000
_LAST = "\ue000"  # a line added after the last, which an open quote swallows


def read_delimited(text: str, path: str, names: Collection[str]) -> Table:
    head = text[:_HEAD_CHARACTERS].split("\n", _HEAD_LINES)[:_HEAD_LINES]
    delimiter, headers, skipped, header_line = find_layout(head, names)
    # From here on each line follows a line end, and line n of the body is `skipped + n`.
    body = "\n" + text[sum(len(line) + 1 for line in head[:skipped]) :]
    if delimiter == SPACES:
        body = "\n".join(GAP.sub("\t", line.strip()) for line in body.split("\n"))
        delimiter = "\t"
    body = _tidied(body, delimiter)
    check_width(len(headers or ()), path)
    regular = _regular(body, delimiter, path, headers, skipped)
    table = regular or _irregular(body, delimiter, path, headers, skipped)
    return replace(table, header_line=header_line)


def _tidied(body: str, delimiter: str) -> str:
    """Turn comments and empty rows into empty lines, and remove padding before an opening quote."""
    mark = re.escape(delimiter)
    body = re.sub(
        rf'\n(?![\d\n])(?:[ \t]*+{COMMENT}.*|(?:[ \t\xa0\x1a{mark}]|"")++$)', "\n", body, flags=re.M
    )
    return re.sub(rf'([\n{mark}]) ++"', r'\1"', body) if ' "' in body else body


def _regular(
    body: str, delimiter: str, path: str, headers: Sequence[str] | None, skipped: int
) -> Table | None:
    """Read with Arrow. Returns None unless every line is one row and all rows are equally long."""
    data = body.encode()
    opening = re.search(r".+", body)
    try:
        width = len(next(csv.reader([opening[0]], delimiter=delimiter))) if opening else 0
        check_width(width, path)
        headers = headers or [""] * width
        if not 0 < len(headers) <= width:
            return None
        columns = [str(index) for index in range(width)]
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=columns, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, TEXT), check_utf8=False),
        )
    except (pa.ArrowException, csv.Error):
        return None

    @cache
    def column(index: int) -> pa.Array:
        return cells.column(index).combine_chunks()

    lines = filled_lines(data)
    spare = range(len(headers), width)
    if len(lines) != len(cells) or any(matching(column(index), r"\S").any() for index in spare):
        return None
    return Table(path, headers, column, lines + skipped)


def _irregular(
    body: str, delimiter: str, path: str, headers: Sequence[str] | None, skipped: int
) -> Table:
    reader = csv.reader(io.StringIO(f"{body}\n{_LAST}"), delimiter=delimiter)
    rows, places, line = [], [], skipped
    try:
        for cells in reader:
            if cells:
                rows.append(cells)
                places.append(line)
                if reader.line_num + skipped > line + 1 and _swallows_rows(cells, delimiter):
                    raise csv.Error
            line = reader.line_num + skipped
    except csv.Error:
        raise LanderError(
            "has a quote that is not closed, or a cell of enormous length",
            f"{path}, line {line}",
            'Close the quote; inside a quoted cell, write " as "".',
        ) from None
    del rows[-1], places[-1]
    if headers is None:
        widths = sorted(map(len, rows))
        headers = [""] * (widths[len(widths) // 2] if rows else 0)
        check_width(len(headers), path)
    return table_of_rows(path, headers, rows, places)


def _swallows_rows(cells: Sequence[str], delimiter: str) -> bool:
    """Whether a cell of several lines is rows between two stray quotes, not a long note."""
    later = [line for cell in cells for line in cell.split("\n")[1:]]
    return later[-1:] == [_LAST] or any(
        line.lstrip()[:1].isdigit() and line.count(delimiter) >= max(1, len(cells) - 1)
        for line in later
    )
