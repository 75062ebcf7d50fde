"""Cells as numbers: `0.4`, `0,4`, `40%`, `1 234,5`, `410 ft`.

Arrow converts a column whose cells are all of one plain form, and any other goes cell by cell.
Both round correctly, so both give the same bits. Cell by cell, a million rows of three columns
take 16 s instead of 1 s.
"""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from math import nan
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import (
    TEXT,
    Flags,
    contains,
    distinct,
    first,
    matching,
    to_flags,
    to_numpy,
)
from lander_cli.tables.units import factor_of, is_unit

ONE = Fraction(1)
_NUMBER = re.compile(
    r"([-+]?) *([.,]?[0-9](?:[0-9.,]|[ '](?=[0-9]))*+)(?:[eE]([-+]?[0-9]{1,5}))? ?([^0-9].*)?", re.S
)
_GROUPED = r"[1-9][0-9]{0,2}(?:%s[0-9]{3})+"
_TRUTHS = {"true": "1", "false": "0"}
_NO_DATA = r"(?i)^(?:[-–—?]+|#?n/?a|\(n/a\)|[-+]?nan|null|none|undefined)$"


@dataclass(eq=False)
class CellError(Exception):
    """A cell that cannot be read. The caller knows its column and its line."""

    row: int
    cause: str
    ambiguous: bool = False  # naming the decimal mark would settle it


class Notation(NamedTuple):
    """How a column's numbers are written."""

    ours: str  # the unit to convert to
    unit: Fraction = ONE  # of a cell that names none
    scale: Fraction = ONE
    decimal: str | None = None  # the mark that the user named
    seen: str = ""  # the marks that the table is seen to use as decimal ones
    gaps: bool = False  # whether `-`, `n/a` and `NaN` mean no data


def read_numbers(cells: pa.Array, notation: Notation) -> Floats:
    """Parse a column of cells, with NaN for each empty one."""
    if cells.type != TEXT and notation.unit * notation.scale == 1:
        present = to_flags(cells.is_valid())
        values = to_numpy(cells.filter(present))
        if np.isfinite(values).all():
            return spread(values, present)
    text, present = filled_cells(cells)
    if not notation.seen and contains(text, ","):
        notation = notation._replace(seen=decimal_marks(text))
    found = _uniform(text, notation)
    if found is None and notation.gaps:
        text, present = filled_cells(cells, gaps=True)
        found = _uniform(text, notation)
    try:
        found = _one_by_one(text, notation) if found is None else found
        if (row := first(~np.isfinite(found))) is not None:
            raise CellError(row, "not a finite number")
    except CellError as error:
        error.row = int(np.flatnonzero(present)[error.row])
        raise
    return spread(found, present)


def filled_cells(cells: pa.Array, gaps: bool = False) -> tuple[pa.Array, Flags]:
    """Return the cells that hold something, trimmed, and which rows those are."""
    text = pc.utf8_trim_whitespace(cells.cast(TEXT))
    present = to_flags(pc.binary_length(text).cast(pa.bool_()))
    if gaps:
        present &= ~matching(text, _NO_DATA)
    return text.filter(present), present


def without_unit(cells: pa.Array, unit: str) -> tuple[pa.Array, str]:
    """If the first cell ends in a unit, as `40%` does, strip it from every cell and return it."""
    first_cell = filled_cells(cells, gaps=True)[0][:1].to_pylist() if cells.type == TEXT else []
    if first_cell and (match := _NUMBER.fullmatch(first_cell[0])) and is_unit(match[4] or ""):
        return pc.replace_substring_regex(cells, rf"\Q{match[4]}\E\s*$", ""), match[4]
    return cells, unit


def spread(values: Floats, present: Flags) -> Floats:
    column = np.full(len(present), nan)
    column[present] = values
    return column


def decimal_marks(cells: pa.Array) -> str:
    """Return the marks that some cell uses in a way that no separator of thousands is used."""
    marks = ""
    for mark, other in (".,", ",."):
        shape = (
            rf"^\s*[-+−]?[0-9{other} \x{{a0}}\x{{202f}}:]*[{mark}][0-9]+([eE][-+]?[0-9]+)?\s*%?\s*$"
        )
        grouped = rf"^\s*[-+−]?{_GROUPED % f'[{mark}]'}\s*%?\s*$"
        if contains(cells, mark) and (matching(cells, shape) & ~matching(cells, grouped)).any():
            marks += mark
    return marks


def scaled(values: Any, factor: Fraction) -> Any:
    """Multiply by a fraction. Dividing last makes 410 ft exactly the nearest float to 124.968 m."""
    if factor == 1:
        return values
    with np.errstate(over="ignore", invalid="ignore"):
        if max(abs(factor.numerator), factor.denominator) > 2**53:
            return values * float(factor) + 0.0
        return values * float(factor.numerator) / float(factor.denominator) + 0.0


def _shift_and_rest(factor: Fraction) -> tuple[int, Fraction]:
    """Split a factor into a power of ten and the rest.

    Moving the point makes 33.3% exactly 0.333.
    """
    shift = len(str(abs(factor.numerator))) - len(str(factor.denominator))
    rest = factor / Fraction(10) ** shift
    return (shift, rest) if abs(rest) == 1 else (0, factor)


def _uniform(text: pa.Array, notation: Notation) -> Floats | None:
    """Parse with Arrow.

    Returns None unless all cells are plain finite numbers with the same unit.
    """
    if not len(text):
        return np.zeros(0)
    unit: Fraction | None = notation.unit
    if (opening := _NUMBER.fullmatch(text[0].as_py())) and (ending := opening[4]):
        unit = factor_of(ending, notation.ours)
        if not to_flags(pc.ends_with(text, ending)).all():
            return None
        text = pc.utf8_rtrim(pc.utf8_slice_codeunits(text, 0, -len(ending)), " ")
    if unit is None:
        return None
    if (notation.decimal or notation.seen) == ",":
        if contains(text, "."):
            return None
        text = pc.replace_substring(text, ",", ".")
    shift, rest = _shift_and_rest(unit * notation.scale)
    exponents = matching(text, "[eE]") if shift else np.zeros(len(text), np.bool_)
    plain = text.filter(~exponents)
    with suppress(pa.ArrowInvalid, CellError):
        if shift:
            plain = pc.binary_replace_slice(plain, 2**30, 2**30, f"e{shift}")
        values = spread(to_numpy(plain), ~exponents)
        moved = notation._replace(unit=Fraction(10) ** shift, scale=ONE, decimal=".")
        values[exponents] = _one_by_one(text.filter(exponents), moved)
        if np.isfinite(values).all():
            return np.asarray(scaled(values, rest))
    return None


def _one_by_one(text: pa.Array, notation: Notation) -> Floats:
    words, indexes = distinct(text)
    seen = decimal_marks(text) or notation.seen
    named = notation.decimal
    if named is None and seen == "," and matching(text, r"\.[0-9]{3},").any():
        named = ","  # the column shows that its points part thousands
    factors = {"": _shift_and_rest(notation.unit * notation.scale)}
    values = np.empty(len(words))
    for index, word in enumerate(words):
        try:
            sign, digits, exponent, unit = _parts(word)
            if unit not in factors:
                if (factor := factor_of(unit, notation.ours)) is None:
                    raise CellError(0, "not a number")
                factors[unit] = _shift_and_rest(factor * notation.scale)
            shift, rest = factors[unit]
            plain = _with_point(digits, named, seen)
            values[index] = scaled(float(f"{sign}{plain}e{int(exponent or 0) + shift}"), rest)
        except CellError as error:
            error.row = int((indexes == index).argmax())
            raise
    column: Floats = values[indexes]
    return column


def _parts(word: str) -> tuple[str, ...]:
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).replace("−", "-").replace("–", "-")
    if match := _NUMBER.fullmatch(_TRUTHS.get(word.lower(), word)):
        return match.groups("")
    infinite = word.lower().lstrip("+-") in ("nan", "inf", "infinity")
    raise CellError(0, "not a finite number" if infinite else "not a number")


def _with_point(digits: str, named: str | None, seen: str) -> str:
    """Return the digits with a decimal point, if they have a fraction, and nothing between
    thousands.
    """
    if digits.isdigit():
        return digits
    mark = named or _decimal_mark(digits, seen)
    whole, _, fraction = digits.partition(mark)
    if not whole.isdigit() and re.fullmatch(_GROUPED % "[., ']", whole):
        whole = re.sub("[., ']", "", whole)
    if not f"{whole}{fraction}".isdigit():
        raise CellError(0, "not a number" + (f" with the decimal mark {mark}" if named else ""))
    return f"{whole}.{fraction}"


def _decimal_mark(digits: str, seen: str) -> str:
    last, other = (",", ".") if digits.rfind(",") > digits.rfind(".") else (".", ",")
    if not re.fullmatch(_GROUPED % f"[{last}]", digits):
        return last
    if digits.count(last) > 1 or (last == "," and seen == "."):
        return other
    if seen == last or (last == "." and seen != ","):
        return last
    raise CellError(0, "which may be thousands or a decimal", ambiguous=True)
