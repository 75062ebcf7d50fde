"""Finds, from its first lines, how delimited text is laid out: its delimiter and its header."""

import csv
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from lander_cli.tables.headers import is_among, split_header
from lander_cli.tables.units import is_unit

SPACES = " "
# In order of preference: `1,5;2,5` splits at either mark, but only one way makes sense.
_DELIMITERS = ("\t", ";", ",", "|", SPACES)
# A spreadsheet's #N/A or #DIV/0! is a bad cell, not a comment.
COMMENT = r"(?:#(?!N/A|[A-Z/0]+[!?])|//|```)"
# Spaces part cells, but not a name from its unit.
GAP = re.compile(r"(?<![ \t])[ \t]++(?![(\[])")
_VALUE = re.compile(
    r"(?:[-+−] *)?(?:\d+(?:[.,:]\d+|[ \xa0\u202f']\d{3})*\.?|[.,]\d+)"
    r"(?:[eE][-+]?\d+)? ?(?:%|°|[a-z/]{1,4})?"
    r"|\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}[T ][\d:.,]+ ?(?:Z|[-+][\d:]+|[AP]M)?"
)
_COMMENT = re.compile(rf"\s*{COMMENT}")
_SPACED_COMMENT = re.compile(rf"\s*(?:{COMMENT}|% )")  # MATLAB's, which would shift every name
_CELLS_JUDGED = 200
# A header with a label before it: `$COL,GNSS,time,lat` or `Data: (Time, Altitude)`.
_LABELLED = re.compile(r"\$(?:COL|UNIT),(.*)|\w+: *\((.*,.*)\)\s*")
_ROWS_FOLLOW = "$DATA"


class Layout(NamedTuple):
    delimiter: str
    headers: list[str] | None
    body: int  # the index of the line on which the rows start
    header_line: int | None = None  # from 1


class _Line(NamedTuple):
    number: int
    cells: list[str]
    commented: bool
    filled: int  # how many cells are not empty
    values: int  # how many look like a number or a time


def find_layout(lines: Sequence[str], names: Collection[str]) -> Layout:
    """Find the delimiter and the header.

    `names`, the expected columns' keys, tell a header from a title.
    """
    lines = [match[1] or match[2] or "" if (match := _LABELLED.fullmatch(x)) else x for x in lines]
    splits = {mark: _split(lines, mark) for mark in _DELIMITERS if any(mark in x for x in lines)}
    delimiter = _delimiter_among(splits, names)
    found = splits.get(delimiter) or _split(lines, delimiter)
    rows = [line for line in found if line.values and not line.commented]
    header = _header_among(found, rows, names)
    if header is None:
        return Layout(delimiter, None, rows[0].number if rows else len(lines))
    below = next((line for line in found if line.number > header.number), None)
    if below is None or not _is_units(below, header):
        return Layout(delimiter, header.cells, header.number + 1, header.number + 1)
    headers = list(map(_with_unit, header.cells, below.cells))
    marked = [line.strip() for line in lines[below.number + 1 : below.number + 2]] == [_ROWS_FOLLOW]
    return Layout(delimiter, headers, below.number + 1 + marked, header.number + 1)


def _split(lines: Sequence[str], delimiter: str) -> list[_Line]:
    found = []
    for number, text in enumerate(lines):
        if commented := (_SPACED_COMMENT if delimiter == SPACES else _COMMENT).match(text):
            text = text[commented.end() :]
        if delimiter == SPACES:
            text = GAP.sub("\t", text.strip())
        mark = "\t" if delimiter == SPACES else delimiter
        try:
            cells = next(csv.reader([text], delimiter=mark, skipinitialspace=True), [])
        except csv.Error:  # a cell too long for it
            cells = text.split(mark)
        cells = [cell.strip() for cell in cells]
        if filled := [cell for cell in cells if cell][:_CELLS_JUDGED]:
            values = sum(len(cell) < 80 and bool(_VALUE.fullmatch(cell)) for cell in filled)
            found.append(_Line(number, cells, bool(commented), len(filled), values))
    return found


def _delimiter_among(splits: Mapping[str, Sequence[_Line]], names: Collection[str]) -> str:
    """Pick the first delimiter that separates known names and values, or else values in most rows.

    No majority decides between two, since a title such as `Flight 3` can tip any count.
    """
    cuts = {}
    for mark, lines in splits.items():
        rows = [line for line in lines if line.values and not line.commented]
        cut = sum(len(row.cells) > 1 for row in rows)
        if cut and (mark != SPACES or 2 * cut > len(rows)):
            cuts[mark] = cut
    for mark in cuts:
        if mark != SPACES and any(_known(line, names) > 1 for line in splits[mark]):
            return mark
    likely = (mark for mark, cut in cuts.items() if 2 * cut >= max(cuts.values()))
    # With no value to cut, it is a single column or a table of text.
    return next(likely, next((mark for mark in splits if mark != SPACES), ","))


def _known(line: _Line, names: Collection[str]) -> int:
    words = (cell for cell in line.cells[:_CELLS_JUDGED] if cell and not cell[0].isdigit())
    return sum(is_among(word, names) for word in words)


def _header_among(
    lines: Sequence[_Line], rows: Sequence[_Line], names: Collection[str]
) -> _Line | None:
    """Pick the header among the lines above the first row, which may also be titles or details."""
    widths = sorted(len(row.cells) for row in rows)
    width = widths[len(widths) // 2] if rows else 0
    ranked = []
    for index, line in enumerate(lines):
        if line.values == line.filled >= min(2, width) and not line.commented:
            break
        known = _known(line, names)
        if (known < 2 and line.values) or (index and _is_units(line, lines[index - 1])):
            continue
        if line.commented and not (known and len(line.cells) == width):
            continue
        if line.filled < 2 <= width and not known:
            continue
        below = [x for x in lines[index + 1 :] if not x.commented and not _is_units(x, line)]
        heads_rows = bool(below and below[0].values)
        rank = (known if known > 1 else 0, heads_rows, not line.commented, known, line.filled)
        ranked.append((rank, -index, line))
    return max(ranked)[2] if ranked else None


def _with_unit(header: str, cell: str) -> str:
    unit = cell.strip("()[]")
    return header if unit in ("", "-", header, split_header(header).unit) else f"{header} ({unit})"


def _is_units(line: _Line, above: _Line) -> bool:
    fits = len(line.cells) >= len(above.cells) and not any(line.cells[len(above.cells) :])
    if line.values or above.values or line.commented or not fits:
        return False
    units = sum(is_unit(cell) or cell == "-" for cell in line.cells[:_CELLS_JUDGED])
    return 2 * units > line.filled
