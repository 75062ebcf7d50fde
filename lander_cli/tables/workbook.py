"""Excel workbooks, through openpyxl. A sheet becomes delimited text, one line for each row."""

import io
import re
import warnings
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils.datetime import to_excel

from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.files import size_of
from lander_cli.tables.delimited import read_delimited
from lander_cli.tables.headers import is_among, split_header
from lander_cli.tables.options import TableOptions
from lander_cli.tables.table import Table
from lander_cli.tables.units import is_unit

MAX_MEGABYTES = 200  # unpacked
_MAX_ROWS, _MAX_CELLS, _HEAD_ROWS = 1_048_576, 20_000_000, 50
# What a number format shows as it is: quoted text, an escaped character, padding, or a colour.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_FIRST_DATE = 366  # as a count of days; a smaller one is a time that has run past midnight


def read_workbook(
    data: bytes, size: int, path: str, names: Collection[str], options: TableOptions
) -> Table:
    """Read the sheet that the options name, or else the one with the most expected headers."""
    if size > MAX_MEGABYTES * 1_000_000:
        cause = f"is over a workbook's limit of {size_of(MAX_MEGABYTES)} once unpacked"
        raise LanderError(cause, path, "Save the sheet as CSV.")
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it drops
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            for sheet in sheets.values():
                sheet.reset_dimensions()  # many programs state them wrongly
            title = _chosen(sheets, path, names, options)
            text, unknown = _as_text(sheets[title], path)
    except (LanderError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever zip, XML or its own checks raise
        cause = f"is a damaged workbook ({str(error)[:120]})"
        raise LanderError(cause, path, "Open it, and save it again or as CSV.") from None
    where = f"{path}, sheet {quoted(title)}" if len(sheets) > 1 else path
    table = read_delimited(text, where, names)
    # As part of the header, an unknown unit is refused until a scale converts it.
    headers = [
        f"{header} ({unknown[i]})"
        if i in unknown and header and not split_header(header).unit
        else header
        for i, header in enumerate(table.headers)
    ]
    return replace(table, headers=headers, noun="row")


def _chosen(
    sheets: dict[str, Any], path: str, names: Collection[str], options: TableOptions
) -> str:
    if (title := options.sheet) is not None:
        for name in sheets:
            if name.casefold() == title.casefold():
                return name
        cause = f"{path} has no sheet {quoted(title)}"
        raise options.error("sheet", title, "", cause, suggest(title, sheets))
    ranks = {title: _rank(sheet, names) for title, sheet in sheets.items()}
    best = max(ranks.values())
    one, *others = (title for title, rank in ranks.items() if rank == best)
    if others and best > (0, False):
        option = options.hint("sheet", one)
        raise options.question(
            f"has tables on several sheets, such as {quoted(one)} and {quoted(others[0])}",
            path,
            [{"sheet": title} for title in (one, *others)],
            f"Choose one with {option}." if option else "Save one of them in a file of its own.",
        )
    return one


def _rank(sheet: Any, names: Collection[str]) -> tuple[int, bool]:
    """Return how many expected headers a sheet has, up to two, and whether it holds numbers."""
    rows = list(islice(sheet.iter_rows(values_only=True), _HEAD_ROWS))
    known = (sum(isinstance(c, str) and is_among(c, names) for c in row) for row in rows)
    numeric = any(isinstance(cell, int | float) for row in rows for cell in row)
    return min(max(known, default=0), 2), numeric and sheet.sheet_state == "visible"


def _as_text(sheet: Any, path: str) -> tuple[str, dict[int, str]]:
    """Return the text, and by column any unknown unit that the format of its last number shows."""
    lines, cells = [], 0
    last: dict[int, Any] = {}
    for row in sheet.iter_rows():
        lines.append("\t".join(map(_cell_text, row)))
        last.update((i, cell) for i, cell in enumerate(row) if type(cell.value) in (int, float))
        if (cells := cells + len(row)) > _MAX_CELLS or len(lines) > _MAX_ROWS:
            cause = f"is over a sheet's limit of {_MAX_ROWS:,} rows or {_MAX_CELLS:,} cells"
            raise LanderError(cause, path, "Save the sheet as CSV.")
    units = {index: _unit_of(cell.number_format) for index, cell in last.items()}
    return "\n".join(lines) + "\n", {i: u for i, u in units.items() if u and not is_unit(u)}


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        words = " ".join(value.split())
        return '"' + words.replace('"', '""') + '"' if '"' in words else words
    if isinstance(value, datetime):
        days = to_excel(value, cell.parent.parent.epoch)
        value = timedelta(milliseconds=round(days * 86_400_000)) if days < _FIRST_DATE else value
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if type(value) in (int, float) and "%" in _LITERAL.sub("", cell.number_format):
        return f"{Decimal(repr(value)).scaleb(2):f}%"  # as it is shown, to suit a header's `(%)`
    if type(value) in (int, float) and is_unit(unit := _unit_of(cell.number_format)):
        return f"{value} {unit}"
    return str(value)


@lru_cache(maxsize=256)
def _unit_of(number_format: str) -> str:
    """Return the unit of a value, where its format shows one beside it, as `0.0" ft"` does."""
    masked = _LITERAL.sub(lambda match: " " * len(match[0]), number_format).partition(";")[0]
    if not (digits := re.search(r"(?i)general|[0#?](?:.*[0#?])?", masked)):
        return ""
    sides = number_format[digits.end() : len(masked)], number_format[: digits.start()]
    after, before = (_LITERAL.sub(_shown, side).strip(" .,()[]+-") for side in sides)
    unit = (
        after
        if re.search(r"[^\W\d_]|['°\u2032\u2033]", after)
        else before
        if is_unit(before)
        else ""
    )
    if unit and "," in masked[digits.end() :]:  # it shows thousands: km stands for metres
        return (
            unit[1:]
            if unit.startswith("k") and masked.count(",", digits.end()) == 1
            else f"{unit} / 1000"
        )
    return unit


def _shown(literal: re.Match[str]) -> str:
    return {'"': literal[0][1:-1], "\\": literal[0][1:]}.get(literal[0][0], "")
