"""The columns that a caller wants from a table: found by name, and converted to our units."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lander_cli.errors import LanderError, nearest, quoted, suggest
from lander_cli.files import PathLike
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.tables.arrays import TEXT, element_of, first, matching, may_have_letters
from lander_cli.tables.headers import name_key, namespace_of, plain_names, split_header
from lander_cli.tables.numbers import (
    ONE,
    CellError,
    Notation,
    decimal_marks,
    read_numbers,
    without_unit,
)
from lander_cli.tables.options import NO_COLUMN, TableOptions
from lander_cli.tables.reader import read_table
from lander_cli.tables.table import ANY_ROWS, OpaqueColumnError, RowLimit
from lander_cli.tables.units import factor_of, has_datum, is_unit

_LARGEST = 1e15  # beyond any flight, and far from overflowing
_SAMPLE_ROWS, _SAMPLE_COLUMNS, _LISTED = 1000, 50, 15
_AXES, _ROTATOR = "xyzw", ("pitch", "yaw", "roll")
_ELEMENT = re.compile(rf"(.+)[.\[]([0-9]{{1,4}}|[{_AXES}]|pitch|yaw|roll)\]?")  # pos[1], pos.y
_VECTOR = re.compile(r"[^(\[<]{0,10}[(\[<]([-+.,;\deE\s]{3,1000})[)\]>]+")
_LETTERED = re.compile(r"[XP]=\S{1,30} Y=\S{1,30}(?: [ZR]=\S{1,30})?")  # Unreal Engine's
_PAIR = re.compile(r"-?\d{1,3}\.\d{1,17}(?:, ?| )-?\d{1,3}\.\d{1,17}")
_LONGEST_VECTOR = 16

Parser = Callable[[pa.Array, Notation], Floats]


class Wanted(NamedTuple):
    unit: str = ""  # ours, as `units` names it
    aliases: Sequence[str] = ()  # other headers for it, the better first
    fallbacks: Sequence[str] = ()  # a time's headers that count only without frames or a rate


class Sheet:
    """A table's wanted columns. Rows count from 0 among those that the options select."""

    def __init__(
        self,
        path: PathLike,
        wanted: Mapping[str, Wanted],
        options: TableOptions,
        limit: RowLimit = ANY_ROWS,
    ) -> None:
        for option in ("map", "scale", "offset"):
            for name, value in getattr(options, option).items():
                if name not in wanted:
                    cause = f"{quoted(name)} is not a column that lander reads"
                    raise options.error(option, value, name, cause, suggest(name, wanted))
        self.options = options
        self._wanted, self._in_file_order = wanted, True
        self._keys = {
            name: [name_key(alias) for alias in (name, *want.aliases)]
            for name, want in wanted.items()
        }
        low, high = options.span()
        names = {key for keys in self._keys.values() for key in keys}
        self._table = table = read_table(path, names, ANY_ROWS if options.rows else limit, options)
        self.path, self.headers = table.path, list(table.headers)
        self._namespace = namespace_of(self.headers, names)
        self._elements: dict[int, tuple[int, int]] = {}  # added columns: an array's, and its place
        line, self.preamble, self.remarks = table.header_line, table.preamble, table.remarks
        self.header_place = f"{table.path}, line {line}" if line else table.path
        self._start = int(np.searchsorted(table.places, low))
        self._stop = int(np.searchsorted(table.places, high, side="right"))
        if self._stop <= self._start:
            remedy = f"Its rows are {table.noun}s {table.places[0]} to {table.places[-1]}."
            raise options.error("rows", options.rows, "", f"selects nothing of {self.path}", remedy)
        limit.check(len(self), self.path)
        self._check_lengths()
        self._mapped = {name: self._named(name, source) for name, source in options.map.items()}
        self._found: dict[str, list[int]] = dict(self._mapped)

    def __len__(self) -> int:
        return self._stop - self._start

    def __contains__(self, name: str) -> bool:
        return bool(self._columns(name))

    def part(self, start: int, stop: int) -> "Sheet":
        part = copy(self)
        part._start, part._stop = self._start + start, self._start + stop
        return part

    def reordered(self, rows: Integers) -> "Sheet":
        """Return these rows in this order. Messages still name their lines in the file."""
        sheet, table, rows = copy(self), self._table, rows + self._start
        sheet._table = replace(
            table,
            column=cache(lambda index: table.column(index).take(rows)),
            arrays=lambda index: table.arrays_in(index).take(rows),
            places=table.places[rows],
        )
        sheet._start, sheet._stop, sheet._in_file_order = 0, len(rows), False
        return sheet

    def place(self, row: int) -> int:
        return int(self._table.places[self._start + row])

    @property
    def places(self) -> tuple[Integers, str]:
        """Every row's place, and the noun for one."""
        return self._table.places[self._start : self._stop], self._table.noun

    def where(self, row: int) -> str:
        return f"{self.path}, {self._table.noun} {self.place(row)}"

    def span_of(self, start: int, stop: int) -> str:
        """Return the value of the option `rows` that selects these rows."""
        last = "" if self._start + stop == len(self._table.places) else self.place(stop - 1)
        return f"{self.place(start)}-{last}"

    def rows_hint(self, start: int, stop: int) -> str:
        return self.options.hint("rows", self.span_of(start, stop))

    def leave_out(self, row: int) -> str:
        """Return the end of a remedy, if the row lies where an option can cut it off."""
        if len(self) < 2 or not self._in_file_order:
            return ""
        keep = (0, row) if row >= len(self) / 2 else (row + 1, len(self))
        return f", or cut the table there with {self.rows_hint(*keep)}"

    @property
    def ends_mid_line(self) -> bool:
        """Whether the last row is the file's last line, and has no line end."""
        return self._table.open_ended and self._stop == len(self._table.places)

    def last_filled(self) -> int:
        """Return the index of the last column that has a cell in the last row."""
        indexes = range(len(self._table.headers))
        return next((i for i in reversed(indexes) if str(self._cells(i)[-1].as_py()).strip()), 0)

    @property
    def names(self) -> list[str]:
        """The headers, without a prefix that they share, and with axes for a vector's numbers."""
        return plain_names(tuple(self.headers), self._namespace)

    def matching(self, pattern: str, unit: str) -> list[int]:
        """Return the unmapped columns whose name, as `name_key` gives it, fits a pattern."""
        taken = {index for indexes in self._mapped.values() for index in indexes}
        taken |= {array for array, _ in self._elements.values()}
        names = (split_header(header, unit).name for header in self.names)
        return [i for i, name in enumerate(names) if i not in taken and re.fullmatch(pattern, name)]

    def spread_vectors(self) -> None:
        """Give each element of a short vector a column, as `pos.x`; of a longer one, as `obs.0`."""
        for index, header in enumerate(self._table.headers):
            try:
                cell = self._table.arrays_in(index)[self._start].as_py()
            except OpaqueColumnError:
                continue
            if isinstance(cell, list) and any(isinstance(each, str | bool) for each in cell[:1]):
                continue  # words, which are searched as text
            if isinstance(cell, str) and (inner := _VECTOR.fullmatch(cell.strip())):
                cell = re.split(r";" if ";" in cell else r"\s*,\s*|\s+", inner[1].strip())
            if header and isinstance(cell, str) and _LETTERED.fullmatch(cell.strip()):
                for label in _ROTATOR if "P" in cell else _AXES[: cell.count("=")]:
                    self._element(index, label)
            elif header and isinstance(cell, str) and _PAIR.fullmatch(cell.strip()):
                for label in "01":  # such as a latitude and a longitude
                    self._element(index, label)
            elif header and isinstance(cell, list) and 2 <= len(cell) <= _LONGEST_VECTOR:
                for place in range(len(cell)):
                    self._element(index, _AXES[place] if len(cell) < len(_AXES) else str(place))

    def is_lettered(self, index: int) -> bool:
        """Whether a column is part of a vector that is spelt `X=1 Y=2 Z=3`."""
        cell = self._cells(self._elements[index][0])[0].as_py() if index in self._elements else ""
        return bool(_LETTERED.fullmatch(str(cell).strip()))

    def row_counts(self) -> Floats:
        """Return how many moments precede each row, or NaN for a printout's message."""
        aside = np.isin(self._table.places[self._start : self._stop], self._table.asides)
        return np.where(aside, np.nan, np.cumsum(~aside) - 1.0)

    def holding(self, pattern: str) -> list[int]:
        """Return the columns of text in which some cell fits a pattern of words."""
        columns = enumerate(map(self._cells, range(len(self._table.headers))))
        return [
            i for i, cells in columns if may_have_letters(cells) and matching(cells, pattern).any()
        ]

    def taking(self, name: str, index: int | None) -> "Sheet":
        """Return the sheet with `name` read from another column, or from none."""
        sheet = copy(self)
        sheet._found = self._found | {name: [] if index is None else [index]}
        return sheet

    def index(self, name: str) -> int:
        return self._columns(name)[0]

    def header(self, name: str) -> str:
        return self.headers[self._columns(name)[0]]

    def source(self, name: str) -> str:
        """Return where a column comes from, for a report."""
        return " + ".join(map(self.title, self._columns(name)))

    def unused(self, names: Collection[str], kept: Collection[int] = ()) -> list[str]:
        """Return the headers of the columns that give none of these names and are not kept."""
        used = {index for name in names for index in self._columns(name)}.union(kept)
        used |= {array for array, _ in self._elements.values()}
        return [text for index, text in enumerate(self.headers) if text and index not in used]

    def cells(self, name: str) -> pa.Array:
        return self._cells(self._columns(name)[0], required=True)

    def text(self, index: int) -> pa.Array:
        """Return any column as text, to be searched. One of images or the like is empty."""
        return self._cells(index).cast(TEXT)

    def numbers(self, name: str, gaps: bool = False, parse: Parser = read_numbers) -> Floats:
        """Return a column in our unit, scaled and offset, with NaN for an empty cell."""
        parts = [self._parsed(name, index, gaps, parse) for index in self._columns(name)]
        if offset := self.options.offset.get(name):
            parts.append(np.full(len(self), offset))
        with np.errstate(over="ignore"):
            values: Floats = reduce(np.add, parts)
        if (row := first(np.abs(values) > _LARGEST)) is not None:
            raise LanderError(
                f"{name} is {values[row]:g}, which is too large",
                self.where(row),
                f"Correct it, or give {self.options.hint('scale', 'FACTOR', name)}.",
            )
        return values

    def find(self, header: str) -> list[int]:
        """Return the index of the column with this header, or this number from 1."""
        return self._named("", header, "keep")

    def as_written(self, index: int, required: bool) -> tuple[Floats, str]:
        """Return a column's numbers without any conversion, and the unit that they are in.

        Unless it is `required`, a column that is not numeric gives NaN throughout.
        """
        cells, unit = self._cells(index, required), split_header(self.headers[index]).unit
        cells, unit = without_unit(cells, unit if is_unit(unit) else "")
        try:
            notation = Notation(
                "as written", decimal=self.options.decimal, seen=self._marks, gaps=True
            )
            return read_numbers(cells, notation), unit
        except CellError as error:
            if required or error.ambiguous:
                raise self._cell_error(self.title(index), cells, error) from None
        return np.full(len(self), np.nan), unit

    def notation(self, name: str, gaps: bool = False, index: int | None = None) -> Notation:
        index = self._columns(name)[0] if index is None else index
        ours, scale = self._wanted[name].unit, self.options.scale.get(name)
        unit = self._unit(name, index)
        factor = ONE if scale is None else Fraction(repr(float(scale)))
        if unit != 1 and abs(abs(factor) / unit - 1) < 1e-3:
            if has_datum(split_header(self.headers[index], ours).unit):  # the scale repeats it
                return Notation(ours, ONE, factor, self.options.decimal, self._marks, gaps)
            sign = "" if factor > 0 else ", or give -1 to turn the sign"
            cause = f"would convert {self.title(index)} twice, since its header names the unit"
            raise self.options.error("scale", scale, name, cause, f"Leave it out{sign}.")
        return Notation(ours, unit, factor, self.options.decimal, self._marks, gaps)

    def stated_unit(self, name: str) -> str:
        header, ours = self.header(name), self._wanted[name].unit
        return header if _is_bare_unit(header, ours) else split_header(header, ours).unit

    def missing(self, what: str, *names: str, more: str = "") -> LanderError:
        """Return the error for a table that lacks `what`, which the columns `names` would give."""
        if not any(self.headers):
            options = " ".join(self.options.hint("map", "N", name) for name in names)
            return LanderError(
                f"has no header to tell which column is {what}",
                self.where(0),
                f"Add a line of names above it, or give column numbers from 1: {options}{more}.",
            )
        options = " ".join(self.options.hint("map", "HEADER", name) for name in names)
        return LanderError(
            f"has no column for {what}; its headers are {listed(self.headers)}",
            self.header_place,
            f"Name {'a column' if len(names) == 1 else 'columns'} {' and '.join(names)}, "
            f"or choose with {options}{more}.",
        )

    def check_used(self, names: Collection[str], anchors: Collection[str] = ()) -> None:
        """Refuse an option for a column that is not read. `anchors` take an offset even so."""
        for option in ("map", "scale", "offset"):
            for name, value in getattr(self.options, option).items():
                allowed = {"map": name not in self, "offset": name in anchors}.get(option)
                # Advice to leave a column out may be added to an earlier scale for it.
                if name not in names and not allowed and self._mapped.get(name) != []:
                    cause = f"cannot take effect: {name} is not read from {self.path}"
                    mapping = self.options.hint("map", "HEADER", name)
                    remedy = "Leave it out." if name in self else f"Add {mapping}, or leave it out."
                    raise self.options.error(option, value, name, cause, remedy)

    def _check_lengths(self) -> None:
        for row in self._table.overlong:
            if self._start <= row < self._stop:
                usual = 2 * len(self._table.overlong) > len(self._table.places)
                other = ", or name every column" if usual else self.leave_out(row - self._start)
                raise LanderError(
                    f"has more cells than the table's {len(self.headers)} columns",
                    self.where(row - self._start),
                    f"Put a cell that holds the delimiter, such as 0,5, in quotes{other}.",
                )

    def _columns(self, name: str) -> list[int]:
        if name not in self._found:
            self._found[name] = self._only(name, self.named_like(name))
        return self._found[name]

    def named_like(self, name: str) -> list[int]:
        """Return the unmapped columns that have the best of a wanted column's headers."""
        taken = {index for indexes in self._mapped.values() for index in indexes}
        others = {name_key(other) for other in self._wanted} - {*self._keys[name]}
        taken |= {i for i, text in enumerate(self.names) if name_key(text) in others}
        unit = self._wanted[name].unit
        keys = [(name_key(text), split_header(text, unit).name) for text in self.names]
        fallbacks = self._wanted[name].fallbacks
        if fallbacks and (self.options.rate or "frame" in self):
            fallbacks = ()
        for key in (*self._keys[name], *fallbacks):
            if found := [i for i, both in enumerate(keys) if key in both and i not in taken]:
                # `altitude` and `altitude_agl` are no rivals: an importer chooses between them.
                plain = [
                    i for i in found if not has_datum(split_header(self.headers[i], unit).unit)
                ]
                return plain or found[:1]
        return []

    def _named(self, name: str, source: str | int, option: str = "map") -> list[int]:
        """Return the column that an option names; or several, if it joins headers with +."""
        text = str(source).strip()
        spellings: tuple[Callable[[str], str], ...] = (
            str.strip,
            name_key,
            lambda header: split_header(header).name,
        )
        for spelling in spellings if isinstance(source, str) and name_key(text) else ():
            key = text if spelling is str.strip else name_key(text)
            if found := [i for i, header in enumerate(self.headers) if spelling(header) == key]:
                return self._only(name, found) if name else found
        if text.lower() == NO_COLUMN:
            return []
        if text.isdecimal() and len(text) < 9 and 1 <= int(text) <= len(self.headers):
            return [int(text) - 1]
        if "+" in text and name != "t":
            return [index for part in text.split("+") for index in self._named(name, part, option)]
        if (parts := _ELEMENT.fullmatch(text)) and (array := self._named(name, parts[1], option)):
            return [self._element(array[0], parts[2])]
        match = nearest(text, self.headers[:1000])
        choice = f"one of {listed(self.headers)}, or " if any(self.headers) else ""
        remedy = f"Give {choice}a number from 1 to {len(self.headers)}."
        cause = f"{self.path} has no column {quoted(source)}"
        raise self.options.error(
            option, source, name, cause, f"Did you mean {match}?" if match else remedy
        )

    def _element(self, array: int, label: str) -> int:
        """Return the column of an array's element, which is added if it is new."""
        labels = _ROTATOR if label in _ROTATOR else _AXES
        element = array, int(label) if label.isdecimal() else labels.index(label)
        if element not in self._elements.values():
            self._elements[len(self.headers)] = element
            self.headers.append(f"{self.headers[array]}.{label}")
        return next(index for index, each in self._elements.items() if each == element)

    def _only(self, name: str, found: list[int]) -> list[int]:
        """Refuse several columns for one name, unless they are copies."""
        if len(found) > 1 and not all(self._cells(i).equals(self._cells(found[0])) for i in found):
            one, other = found[:2]
            raise self.options.question(
                f"columns {one + 1} and {other + 1}, {listed([self.headers[i] for i in found[:2]])}"
                f", could both be {name}",
                self.header_place,
                [{"map": {name: index + 1}} for index in found],
                f"Choose with {self.options.hint('map', one + 1, name)}.",
            )
        return found[:1]

    def _unit(self, name: str, index: int) -> Fraction:
        ours, header = self._wanted[name].unit, self.headers[index]
        stated = split_header(header, ours).unit or split_header(header).unit
        if name_key(stated) and name_key(header) == name_key(name):
            stated = ""  # the ending of `frame_ms` is part of that name
        if _is_bare_unit(header, ours):
            stated = header
        factor = factor_of(stated, ours)
        if name in self.options.unit:
            return factor_of(self.options.unit[name], ours) or ONE
        if stated and not factor and name not in self.options.scale:
            raise LanderError(
                f"{quoted(stated)} in the header {quoted(header)} is not a known unit of {name}",
                self.header_place,
                f"Say how to convert it with {self.options.hint('scale', 'FACTOR', name)}.",
            )
        return factor or ONE

    def _parsed(self, name: str, index: int, gaps: bool, parse: Parser) -> Floats:
        cells = self._cells(index, required=True)
        try:
            return parse(cells, self.notation(name, gaps, index))
        except CellError as error:
            rest = self._readable_beyond(error.row, cells, parse, self.notation(name, gaps, index))
            raise self._cell_error(name, cells, error, rest) from None

    def _readable_beyond(
        self, row: int, cells: pa.Array, parse: Parser, notation: Notation
    ) -> bool:
        """Whether cutting off a bad row could help. It cannot if the far end is as bad."""
        try:
            parse(cells[:1] if row >= len(cells) / 2 else cells[-1:], notation)
        except CellError:
            return False
        return True

    def _cell_error(
        self, name: str, cells: pa.Array, error: CellError, cuttable: bool = True
    ) -> LanderError:
        cause = f"{name} is {quoted(cells[error.row].as_py())}, {error.cause}"
        if error.ambiguous:
            comma, point = (self.options.hint("decimal", mark) for mark in ",.")
            remedy = f"Name the decimal mark: {point} for a point, or {comma} for a comma."
            answers = [{"decimal": mark} for mark in ".,"]
            return self.options.question(cause, self.where(error.row), answers, remedy)
        if str(cells[error.row].as_py()).lstrip()[:1] == "[" and name in self._wanted:
            element = self.options.hint("map", f"{self.header(name)}.0", name)
            remedy = f"Choose an element of the array, counting from 0, with {element}."
        elif cuttable:
            remedy = f"Correct the cell{self.leave_out(error.row)}."
        else:
            remedy = "Correct the column's cells, or choose another column."
        return LanderError(cause, self.where(error.row), remedy)

    def _cells(self, index: int, required: bool = False) -> pa.Array:
        """Return a column's cells. Lists, images and the like are empty, unless `required`."""
        if index not in self._elements:
            try:
                return self._table.column(index)[self._start : self._stop]
            except OpaqueColumnError:
                if required:
                    raise
                return pa.repeat(pa.scalar("", TEXT), len(self))
        array, place = self._elements[index]
        arrays = self._table.arrays_in(array)[self._start : self._stop]
        cells = element_of(arrays, place)
        empty = matching(arrays, r"^\s*$").sum() if arrays.type == TEXT else arrays.null_count
        if empty < cells.null_count == len(cells):
            cause = f"{self.title(array)} holds no arrays with an element {place}"
            raise LanderError(cause, self.header_place, "Elements count from 0.")
        return cells

    def title(self, index: int) -> str:
        return quoted(self.headers[index]) if self.headers[index] else f"column {index + 1}"

    @cached_property
    def _marks(self) -> str:
        """The decimal marks at the top of the table. Only text leaves room for doubt."""
        if self._table.noun == "record":
            return ""
        columns = map(self._table.column, range(min(len(self._table.headers), _SAMPLE_COLUMNS)))
        samples = [cells[:_SAMPLE_ROWS] for cells in columns if cells.type == TEXT]
        return decimal_marks(pa.concat_arrays(samples)) if samples else ""


def _is_bare_unit(header: str, ours: str) -> bool:
    """Whether a header is just `ms` or `feet`."""
    return (ours == "s" or len(header) > 3) and bool(factor_of(header, ours))


def listed(words: Sequence[str]) -> str:
    more = f" and {len(words) - _LISTED:,} more" if len(words) > _LISTED else ""
    return ", ".join(quoted(_clipped(word), 40) for word in words[:_LISTED]) + more


def _clipped(word: str) -> str:
    """Long headers often differ only at their ends."""
    return word if len(word) <= 35 else f"{word[:12]}...{word[-20:]}"
