"""`--cases TABLE`: one case a row, with mission keys as the headers."""

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.missions.layers import merge
from lander_cli.missions.loader import Recipe
from lander_cli.missions.schema import all_keys, has_key
from lander_cli.numerics.jit import Floats, Integers

if TYPE_CHECKING:
    from lander_cli.tables.sheet import Sheet

MAX_ROWS, MAX_KEYS = 1_000_000, 100
_NO_OPTION = "\0"  # stands in a remedy for an option of the table reader, which a sweep lacks


@dataclass(frozen=True, eq=False)
class CaseTable:
    """Case K has the values of row K modulo `rows`."""

    columns: Mapping[str, Floats]
    rows: int
    name: str  # as messages give it
    file: Path | None = None  # if it can be read again
    places: Integers | None = field(default=None, repr=False)  # each row's line or record, from 1
    noun: str = "line"

    def values_in(self, cases: Integers) -> dict[str, Floats]:
        return {key: values[cases % self.rows] for key, values in self.columns.items()}

    def where(self, case: int) -> str:
        row = case % self.rows
        place = f"row {row}" if self.places is None else f"{self.noun} {self.places[row]}"
        return f"{self.name}, {place}"

    def headers_only(self) -> "CaseTable":
        return replace(self, columns=dict.fromkeys(self.columns, np.zeros(0)), places=None)


def read_cases(table: Any, recipe: Recipe) -> CaseTable:
    """Read a file, a dataframe or a dictionary of columns."""
    from lander_cli.tables.dataframes import as_file

    if isinstance(table, CaseTable):
        return table
    with as_file(table) as file:
        try:
            found = _read(file, recipe)
        except LanderError as error:
            if f"{_NO_OPTION}sheet" in error.remedy:
                error.remedy = "Save the sheet of cases alone."
            elif _NO_OPTION in error.remedy:
                error.remedy = "Give plain numbers, such as 1234.5, in the units of the mission."
            raise
    if not isinstance(table, str | os.PathLike):
        return replace(found, name="the dataframe")
    return replace(found, file=Path(table).absolute() if os.path.isfile(table) else None)


def _read(path: Any, recipe: Recipe) -> CaseTable:
    from lander_cli.tables.options import TableOptions
    from lander_cli.tables.sheet import Sheet, Wanted
    from lander_cli.tables.table import RowLimit

    kind, params = recipe.kind, merge([*recipe.own, *recipe.changes]).get("params")
    known = [key for key, _ in all_keys(kind.settings)]
    known += [f"params.{name}" for name in params] if isinstance(params, Mapping) else []
    # Only a key of the start has a known unit, which is that of its column.
    units = {f"start.{column.name}": column.unit for column in kind.columns}
    wanted = defaultdict(Wanted, {key: Wanted(units.get(key, "")) for key in known})
    limit = RowLimit(MAX_ROWS, f"{MAX_ROWS:,} cases", "Split it, or draw them with --vary.")
    sheet = Sheet(path, wanted, TableOptions(lambda option, *_: _NO_OPTION + option), limit)
    columns = {}
    for key, index in _keys(sheet, recipe, known).items():
        columns[key] = values = sheet.taking(key, index).numbers(key)
        if np.isnan(values).any():
            where = sheet.where(int(np.isnan(values).argmax()))
            raise LanderError(f"{key} is empty", where, "Give every row a number for every key.")
    return CaseTable(columns, len(sheet), sheet.path, None, *sheet.places)


def _keys(sheet: "Sheet", recipe: Recipe, known: list[str]) -> dict[str, int]:
    """Return the column of each key. Case, punctuation and a unit do not matter in a known one."""
    from lander_cli.tables.headers import name_key, split_header

    def refused(cause: str, remedy: str) -> LanderError:
        return LanderError(cause, sheet.header_place, remedy)

    if not any(sheet.headers):
        raise refused("has no header", "Add a line of mission keys above it, such as start.vx.")
    by_name = {name_key(key): key for key in known}
    keys: dict[str, int] = {}
    for index, header in enumerate(map(str.strip, sheet.headers)):
        if not header:  # the first may be a dataframe's index
            if index and any(
                str(c or "").strip() for c in sheet.taking("", index).cells("").to_pylist()
            ):
                raise refused(f"column {index + 1} has no header", "Name its key, or remove it.")
            continue
        key = by_name.get(name_key(header)) or by_name.get(split_header(header).name) or header
        if header.startswith("params.") and header.replace(".", "_").isidentifier():
            key = header  # a pilot tells `k_p` from `Kp`
        if not has_key(recipe.kind.settings, key) or not key.replace(".", "_").isidentifier():
            cause = f"column {index + 1}, {quoted(header)}, is no key of the mission"
            raise refused(cause, suggest(header, [key for key in known if key != "params"]))
        if key in keys:
            raise refused(f"columns {keys[key] + 1} and {index + 1} are both {key}", "Keep one.")
        keys[key] = index
    if len(keys) > MAX_KEYS:
        raise refused(f"is over the limit of {MAX_KEYS} keys", "Use fewer.")
    return keys
