"""JSON and JSON Lines. Arrow reads flat, regular rows, and Python's `json` reads all the others.

`json` alone takes ten times as long, which would miss the `tables` benchmark's budget. It keeps
numbers as the text that they were written in.
"""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.tables.arrays import text_array
from lander_cli.tables.columnar import table_of_arrow
from lander_cli.tables.cuts import json_before_cut, warn_of_cut
from lander_cli.tables.headers import name_key
from lander_cli.tables.layout import COMMENT
from lander_cli.tables.options import TableOptions
from lander_cli.tables.table import Table, check_width, filled_lines, table_of_rows

_SHAPE = 'Write one object for each row: [{"t": 0, "throttle": 1}, ...].'
_CLOCKS = "t", "time", "times", "timestamp", "timestamps"
_MOST_REMARKS = 500_000  # characters
_DEEPEST, _LONGEST_VECTOR = 4, 5  # objects around a table, and rows that are none there
_UNNAMED = re.compile("(?i)data|val(?:ue)?s?|samples|v")
_BETWEEN = re.compile(r"[\s,]*")


class _Number(str):
    """A JSON number, kept as text. The type tells the number 1 from the header "1"."""

    __slots__ = ()


def read_json(text: str, path: str, options: TableOptions) -> Table:
    # JSON has no line end inside a string, so a line that starts like a comment is one.
    text = re.sub(rf"\n[ \t]*+{COMMENT}.*", "\n", f"\n{text}")[1:]
    if table := _flat_lines(text, path, "line") or _flat_array(text, path):
        return table
    try:
        values, lines = _documents(text, path)
    except LanderError:
        if (whole := json_before_cut(text)) is None:
            raise
        values, lines = _documents(whole, path)
        warn_of_cut(path, whole.rstrip("]}").count("\n") + 1, "ends in the middle of its JSON")
    if len(values) != 1:
        return _table_of(values, path, lines, "line")
    tables = _tables_in(values[0], path) or {"": values}
    rows = tables.pop(name := _chosen(tables, path, options))
    table = _table_of(rows, path, range(1, len(rows) + 1), "record")
    around = _flattened(values[0]) if isinstance(values[0], dict) else {}
    # What stands beside another table, as its result may, is not about this one.
    groups = (each.rpartition(".")[0] for each in tables)
    others = tuple(f"{e}." for e in (*tables, *groups) if e and not name.startswith(f"{e}."))
    remarks = (
        f"{key}: {_cell(value)}"
        for key, value in around.items()
        if not (isinstance(value, list) or key.startswith(others))
    )
    return replace(table, remarks="\n".join(remarks)[:_MOST_REMARKS], has_sheets=bool(name))


def _chosen(tables: dict[str, list[Any]], path: str, options: TableOptions) -> str:
    names = sorted(tables, key=lambda name: -len(tables[name]))
    if options.sheet is not None and any(names):
        if options.sheet not in tables:
            cause = f"{path} has no table {quoted(options.sheet)}"
            raise options.error("sheet", options.sheet, "", cause, suggest(options.sheet, names))
        return options.sheet
    if len(names) > 1:
        option = options.hint("sheet", names[0])
        raise options.question(
            f"holds several tables, such as {quoted(names[0])} and {quoted(names[1])}",
            path,
            [{"sheet": name} for name in names],
            f"Choose one with {option}." if option else "Save one of them in a file of its own.",
        )
    return names[0]


def _flat_array(text: str, path: str) -> Table | None:
    """Read an array of flat objects with Arrow, by putting each on a line."""
    text = text.strip()
    if not (text.startswith("[") and text.endswith("]")):
        return None
    lines = re.sub(r"\}\s*+,\s*+\{", "}\n{", text[1:-1].replace("\n", " ").strip())
    return _flat_lines(lines, path, "record")


def _flat_lines(text: str, path: str, noun: str) -> Table | None:
    """Read with Arrow. Returns None unless each line is one flat object, typed as the first is."""
    data = text.encode()
    lines = filled_lines(data)
    if b"[" in data or not 1 < len(lines) == data.count(b"{") == (b"\n" + data).count(b"\n{"):
        return None
    try:
        opening = json.loads(text.lstrip().partition("\n")[0])
        # Naming the columns keeps Arrow from making one for every key of an irregular file.
        types = {bool: pa.bool_(), str: pa.string()}
        schema = pa.schema([(key, types.get(type(v), pa.float64())) for key, v in opening.items()])
        check_width(len(schema), path)
        cells = pyarrow.json.read_json(
            pa.BufferReader(data),
            pyarrow.json.ReadOptions(use_threads=False),
            pyarrow.json.ParseOptions(schema, unexpected_field_behavior="error"),
        )
        cells.validate(full=True)
    except (pa.ArrowException, ValueError):
        return None
    return table_of_arrow(path, cells, lines + 1, noun) if len(cells) == len(lines) else None


def _documents(text: str, path: str) -> tuple[list[Any], list[int]]:
    """Return every value at the top level, and the line on which each starts."""
    decode = json.JSONDecoder(
        parse_float=_Number, parse_int=_Number, parse_constant=_Number, object_pairs_hook=_object
    ).raw_decode
    values, lines, line, start, end = [], [], 1, 0, 0
    try:
        while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
            line += text.count("\n", start, gap.end())
            start = gap.end()
            value, end = decode(text, start)
            values.append(value)
            lines.append(line)
    except json.JSONDecodeError as error:
        raise LanderError(
            f"is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})",
            f"{path}, line {error.lineno}",
            "Look for a missing bracket or quote, or a comma after the last item.",
        ) from None
    except KeyError as error:
        cause = f"an object has the key {quoted(error.args[0])} twice"
        raise LanderError(cause, f"{path}, line {line}", "Keep one.") from None
    except RecursionError:
        raise LanderError("is nested too deeply", f"{path}, line {line}", _SHAPE) from None
    return values, lines


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return result


def _tables_in(document: Any, path: str, depth: int = 0) -> dict[str, list[Any]]:
    """Return the rows of each table by its keys, such as `run.steps`; "" is the whole document."""
    if not isinstance(document, dict):
        return {"": document} if isinstance(document, list) else {}
    arrays = {key: value for key, value in document.items() if isinstance(value, list)}
    if {"columns", "data"} <= arrays.keys():  # as pandas writes with orient="split"
        return {"": [arrays["columns"], *arrays["data"]]}
    nested = [key for key, array in arrays.items() if array and isinstance(array[0], dict | list)]
    if nested and not _are_columns(arrays, nested):
        return {key: arrays[key] for key in nested}
    if len(lengths := {*map(len, arrays.values())}) > 1:
        if depth:
            return {}
        raise LanderError("has columns of different lengths", path, "Fill gaps with null.")
    if arrays:
        inner = _flattened(document).items()
        arrays = {key: v for key, v in inner if isinstance(v, list) and len(v) in lengths}
        records = zip(*arrays.values(), strict=True)
        return {"": [dict(zip(arrays, record, strict=True)) for record in records]}
    if all(isinstance(v, dict) and all(map(str.isdecimal, v)) for v in document.values()):
        rows: dict[str, dict[str, Any]] = {}  # as pandas writes by default
        for name, column in document.items():
            for label, value in column.items():
                rows.setdefault(label, {})[name] = value
        return {"": list(rows.values())}
    if joined := _joined_series(document):
        return {"": joined}
    return {
        f"{key}.{name}" if name else key: found
        for key, value in (document.items() if depth < _DEEPEST else ())
        for name, found in _tables_in(value, path, depth + 1).items()
        if len(found) > _LONGEST_VECTOR
    }


def _joined_series(document: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the rows of signals with their own times: `{"z": {"time": [], "data": []}, ...}`."""
    rows: dict[float, dict[str, Any]] = {}
    for name, series in document.items():
        if not isinstance(series, dict):
            continue
        clocks = [key for key in series if name_key(key) in _CLOCKS]
        if len(series) != 2 or len(clocks) != 1 or {*map(type, series.values())} != {list}:
            return []
        times, (key, values) = (
            series[clocks[0]],
            next(e for e in series.items() if e[0] != clocks[0]),
        )
        if not _UNNAMED.fullmatch(key) and sum(type(e) is dict for e in document.values()) == 1:
            return []  # a table of two columns
        if len(times) != len(values) or {*map(type, times)} - {_Number}:
            return []
        for time, value in zip(times, values, strict=True):
            rows.setdefault(float(time), {clocks[0]: time})[name] = value
    return [rows[time] for time in sorted(rows)]


def _are_columns(arrays: dict[str, list[Any]], nested: list[str]) -> bool:
    """Whether arrays of vectors or objects are columns, beside plain ones of the same length."""
    if not 0 < len(nested) < len(arrays) or len(set(map(len, arrays.values()))) > 1:
        return False
    if len(arrays) - len(nested) > 1 and any(name_key(key) in _CLOCKS for key in arrays):
        return True
    openings = [arrays[key][0] for key in nested]
    return all(type(row) is list and not any(type(c) is str for c in row) for row in openings)


def _table_of(rows: list[Any], path: str, places: Sequence[int], noun: str) -> Table:
    form = list if rows and type(rows[0]) is list else dict
    for row, place in zip(rows, places, strict=True):
        if type(row) is not form:
            raise LanderError("is not a row", f"{path}, {noun} {place}", _SHAPE)
    if form is list:
        headers = [""] * len(rows[0])
        if all(type(cell) is str for cell in rows[0]):
            headers, rows = rows[0], rows[1:]
            places = places[1:] if noun == "line" else places[:-1]
        check_width(len(headers), path)
        return table_of_rows(path, headers, [list(map(_cell, row)) for row in rows], places, noun)

    if dict in set(map(type, chain.from_iterable(map(dict.values, rows)))):
        rows = list(map(_flattened, rows))
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    check_width(len(keys), path)

    @cache
    def column(index: int) -> pa.Array:
        return text_array([_cell(row.get(keys[index])) for row in rows])

    return Table(path, keys, column, np.array(places, np.int64), noun)


def _flattened(row: dict[str, Any]) -> dict[str, Any]:
    """Flatten nested objects, so that `{"pos": {"x": 1}}` has the column `pos.x`."""
    flat, waiting = {}, [("", row)]
    for prefix, inner in waiting:
        for key, value in inner.items():
            if type(value) is dict:
                waiting.append((f"{prefix}{key}.", value))
            else:
                flat[prefix + key] = value
    return flat


def _cell(value: Any) -> str:
    if isinstance(value, str):  # an escape can give half a surrogate pair, which is not valid text
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, bool):
        return "true" if value else "false"
    if type(value) is list and not any(isinstance(each, list | dict) for each in value):
        return f"[{', '.join(map(_cell, value))}]"
    return "" if value is None else "[...]"
