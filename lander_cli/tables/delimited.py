"""CSV and its relatives. Arrow reads regular rows, and Python's `csv` reads all the others.

Arrow refuses ragged rows and does not report line numbers. `csv` alone takes 2.7 s for a million
rows where Arrow takes 1.3 s, which would miss the `tables` benchmark's budget.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.csv

from lander_cli.errors import LanderError
from lander_cli.tables.arrays import TEXT, matching
from lander_cli.tables.cuts import warn_of_cut
from lander_cli.tables.headers import is_among
from lander_cli.tables.layout import COMMENT, GAP, SPACES, find_layout
from lander_cli.tables.table import Table, check_width, filled_lines, table_of_rows

_HEAD_LINES, _HEAD_CHARACTERS = 300, 500_000
_MESSAGE, _ROWS_A_MESSAGE = re.compile(r"(?:\[[\d:. -]{1,40}\])?\W*[^\W\d]{2}"), 5
_LONGEST_DETAIL = 4  # cells after a name, on a line that is no signal
_FOOTER = 2000  # characters
_BRACKETED = re.compile(r"(?m)^[\[(]([^\[\]()\n]*+)[\])]$")  # a printed list or tuple
_WRAPPED = re.compile(r'(?m)^"([^",\n]*+,[^",\n]*+,[^"\n]*+)"$')  # a whole row, written as one cell
_LAST = "\ue000"  # a line added after the last, which an open quote swallows


def read_delimited(text: str, path: str, names: Collection[str]) -> Table:
    if len(_BRACKETED.findall(text[:_FOOTER])) > text[:_FOOTER].count("\n") / 2:
        text = _BRACKETED.sub(r"\1", text)
    if text[1:2].isalpha() and _WRAPPED.match(text):
        text = _WRAPPED.sub(r"\1", text)
    head = text[:_HEAD_CHARACTERS].split("\n", _HEAD_LINES)[:_HEAD_LINES]
    delimiter, headers, skipped, header_line = find_layout(head, names)
    if len(head) < _HEAD_LINES and (table := _transposed(text, delimiter, path, names)):
        return table
    # From here on each line follows a line end, and line n of the body is `skipped + n`.
    body = "\n" + text[sum(len(line) + 1 for line in head[:skipped]) :]
    if header_line and (again := f"\n{head[header_line - 1]}\n") in body:
        body = body.replace(again, "\n\n")  # a logger that starts again repeats its header
    if (last := body[body.rfind("\n") + 1 :]).count('"') % 2 and _quotes_pair(body[: -len(last)]):
        body = body.removesuffix(last)
        warn_of_cut(path, skipped + body.count("\n"), "ends inside a quoted cell")
    if delimiter == SPACES:
        width = len(headers or ())
        body = "\n".join(_tabbed(line, width) for line in body.split("\n"))
        delimiter = "\t"
    if len(headers or ()) > 3:
        body = _with_footer_commented(body, delimiter)
    comments = re.findall(rf"\n[ \t]*+({COMMENT}.*)", body[-_HEAD_CHARACTERS:])
    body = _tidied(body, delimiter)
    aligned = _aligned_headers(body, delimiter, headers)
    if aligned is not None:
        headers, body = aligned, _collapsed(body, delimiter)
    check_width(len(headers or ()), path)
    regular = _regular(body, delimiter, path, headers, skipped)
    if aligned is not None and regular is None:
        _check_aligned(body, delimiter, len(aligned), path, skipped)
    table = regular or _irregular(body, delimiter, path, headers, skipped)
    titles = head[: header_line - 1 if header_line else skipped]
    return replace(
        table,
        header_line=header_line,
        preamble="\n".join(head[:skipped]),
        remarks="\n".join([*titles, *comments]),
        open_ended=not (body.endswith("\n") or np.isin(table.places[-1:], table.asides).any()),
    )


def _transposed(text: str, delimiter: str, path: str, names: Collection[str]) -> Table | None:
    """Read a table that has a line for each signal: its name, and then all of its values."""
    lines = [line.rstrip(f"{delimiter} ") for line in text.split("\n", _HEAD_LINES)]
    wide = [line for line in lines if line.count(delimiter) > _LONGEST_DETAIL]
    mark = re.escape(delimiter)
    named = re.compile(rf'[ "(]*+[^\W\d][^{mark}]*+{mark}[ "]*+[-+.\d]')
    if len(lines) > _HEAD_LINES or len(wide) < 2 or not all(map(named.match, wide)):
        return None
    others = [line for line in lines if line not in wide]
    if any(line.lstrip(' "-')[:1].isdigit() for line in others):
        return None  # those lines are a title's
    try:
        signals = list(csv.reader(wide, delimiter=delimiter))
    except csv.Error:  # a cell too long for it
        return None
    headers = [cells[0].strip() for cells in signals]
    if len({*headers}) < len(headers) or not any(is_among(each, names) for each in headers):
        return None
    rows = list(zip_longest(*signals, fillvalue=""))[1:]
    table = table_of_rows(path, headers, rows, range(2, len(rows) + 2), "column")
    return replace(table, remarks="\n".join(others))


def _with_footer_commented(body: str, delimiter: str) -> str:
    """Turn the `name, value` lines that follow a last comment into comments too."""
    pair = rf"\n[^\W\d][^\n{delimiter}]*+[{delimiter}]?+[^\n{delimiter}]*+"
    footer = re.search(rf"\n{COMMENT}.*+((?:{pair})++)\s*\Z", body[-_FOOTER:])
    if footer is None:
        return body
    start = len(body) - len(footer.string) + footer.start(1)
    return body[:start] + re.sub(r"\n(?=.)", "\n# ", body[start:].rstrip()) + "\n"


def _quotes_pair(text: str) -> bool:
    return '"' in text and text.count('"') % 2 == 0


def _tabbed(line: str, width: int) -> str:
    """Put tabs between cells that spaces part. In an overlong row, a sign joins its number."""
    line = GAP.sub("\t", line.strip())
    if width and line.count("\t") >= width:
        return re.sub(r"(?<![^\t])([-+])\t(?=[\d.])", r"\1", line)
    return line


def _aligned_headers(body: str, delimiter: str, headers: Sequence[str] | None) -> list[str] | None:
    """Return the headers without the empty ones, if delimiters are repeated to align the columns.

    That is so if each of the first rows fills one cell for each name, but not the cells below them.
    """
    lines = body[:_HEAD_CHARACTERS].split("\n", _HEAD_LINES)[:-1]
    rows = [line.split(delimiter) for line in lines if line and '"' not in line]
    filled = {tuple(i for i, cell in enumerate(row) if cell.strip()) for row in rows}
    counts = Counter(sum(bool(cell.strip()) for cell in row) for row in rows)
    if not counts:
        return None
    width = counts.most_common(1)[0][0]
    if headers is None:
        ragged = delimiter == "\t" and len(counts) == 1 and len(set(map(len, rows))) > 1
        inner = all(row[-1].strip() for row in rows) and any(cells[-1] >= width for cells in filled)
        return [""] * width if ragged and inner and width > 1 else None
    named = [index for index, header in enumerate(headers) if header]
    astray = any(not set(cells) <= set(named) for cells in filled)
    # An unnamed column among rows of one length is just that, beside cells that are empty.
    steady = delimiter != "\t" and {len(row) for row in rows} == {len(headers)}
    fits = width == max(counts) == len(named)
    return [headers[index] for index in named] if astray and fits and not steady else None


def _collapsed(body: str, delimiter: str) -> str:
    mark = re.escape(delimiter)
    body = re.sub(rf"{mark}(?: *{mark})+", delimiter, body)
    return re.sub(rf"(?m)^ *{mark}|{mark} *$", "", body)


def _check_aligned(body: str, delimiter: str, width: int, path: str, skipped: int) -> None:
    for number, line in enumerate(body.split("\n")[:-1]):
        if line and line.count(delimiter) < width - 1:
            raise LanderError(
                "lacks a cell, and since delimiters are repeated for alignment, any may be missing",
                f"{path}, line {skipped + number}",
                "Write n/a in the empty cell, or put one delimiter between cells.",
            )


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
    # A program's message among rows of numbers, such as `Chute out`, gets a column of its own.
    worded = [n for n, row in enumerate(rows) if _MESSAGE.match(row[0])]
    asides = [n for n in worded if len(rows[n]) < len(headers) > 2 or _is_sentence(rows[n])]
    fits = any(headers) and sum(len(row) > len(headers) for row in rows) == sum(
        len(rows[n]) > len(headers) for n in asides
    )
    if not (asides and fits and _ROWS_A_MESSAGE * len(worded) < len(rows)):
        return table_of_rows(path, headers, rows, places)
    headers = [*headers, *["event"] * ("event" not in headers)]
    for n in asides:
        words = delimiter.join(rows[n]).replace("\t", " ")
        rows[n] = [""] * headers.index("event") + [words]
    return replace(table_of_rows(path, headers, rows, places), asides=[places[n] for n in asides])


def _is_sentence(cells: Sequence[str]) -> bool:
    return 2 * sum(bool(_MESSAGE.match(cell)) for cell in cells) > len(cells)


def _swallows_rows(cells: Sequence[str], delimiter: str) -> bool:
    """Whether a cell of several lines is rows between two stray quotes, not a long note."""
    later = [line for cell in cells for line in cell.split("\n")[1:]]
    return later[-1:] == [_LAST] or any(
        line.lstrip()[:1].isdigit() and line.count(delimiter) >= max(1, len(cells) - 1)
        for line in later
    )
