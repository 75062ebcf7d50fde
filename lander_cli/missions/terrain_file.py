"""`[terrain] file`: the ground's points from a table."""

from pathlib import Path

import numpy as np

from lander_cli.errors import LanderError, quoted, warn
from lander_cli.files import as_text
from lander_cli.model.settings import FARTHEST, SettingError
from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import Flags, first
from lander_cli.tables.no_data import no_data_rows
from lander_cli.tables.options import TableOptions, typed
from lander_cli.tables.sheet import Sheet, Wanted
from lander_cli.tables.table import RowLimit
from lander_cli.tables.units import factor_of
from lander_cli.text import counted
from lander_cli.world.terrain import CLOSEST, MAX_POINTS, NO_OVERHANGS, Terrain

_COLUMNS = {
    "x": Wanted("m", ("distance", "downrange")),
    "y": Wanted("m", ("height", "elevation", "elev", "altitude")),
}


def with_points_read(terrain: Terrain, path: str) -> Terrain:
    """Return the terrain with the file's points. It keeps only the file's name, as a record."""
    remedy = f"Give a stretch of ground, or choose one with {_spell('rows', 'FIRST-LAST', '')}."
    limit = RowLimit(MAX_POINTS, f"{MAX_POINTS:,} terrain points", remedy)
    sheet = Sheet(path, _COLUMNS, _options(terrain), limit)
    if missing := [name for name in _COLUMNS if name not in sheet]:
        units = f". Values are metres unless you add a unit: {_spell('unit', 'km', missing[0])}"
        raise sheet.missing(" or ".join(missing), *missing, more=units)
    if len(sheet) < 2:
        raise LanderError("has only one terrain point", sheet.path, "Give at least two.")
    xs, ys = _coordinates(sheet, "x"), _coordinates(sheet, "y")
    rows = np.flatnonzero(~_voids(sheet, ys))
    xs, ys = xs[rows], ys[rows]
    if (row := first(np.diff(xs) < CLOSEST)) is not None:
        raise LanderError(
            f"x must increase, but is {xs[row + 1]:.12g} after {xs[row]:.12g}",
            sheet.where(rows[row + 1]),
            NO_OVERHANGS,
        )
    points = tuple(zip(xs.tolist(), ys.tolist(), strict=True))
    return terrain.model_copy(update={"points": points, "file": as_text(Path(path).name)})


def _options(terrain: Terrain) -> TableOptions:
    columns = {"x": terrain.x_column, "y": terrain.y_column}
    units = {name: unit for name, unit in (("x", terrain.x_unit), ("y", terrain.y_unit)) if unit}
    for name, unit in units.items():
        if not factor_of(unit, "m"):
            remedy = "Choose m, km, cm, mm, ft, mi or nmi."
            raise SettingError(f"terrain.{name}_unit", f"cannot be {quoted(unit)}", remedy)
    chosen = {name: column for name, column in columns.items() if column is not None}
    return TableOptions(_spell, chosen, units, decimal=terrain.decimal, rows=terrain.rows)


def _spell(option: str, value: object, column: str) -> str:
    if option == "sheet":  # terrain has no key for it
        return ""
    if option == "scale":
        option, value = "unit", "UNIT"
    key = {"map": f"{column}_column", "unit": f"{column}_unit"}.get(option, option)
    return "--set " + typed(f"terrain.{key}={value}")


def _voids(sheet: Sheet, heights: Floats) -> Flags:
    voids = no_data_rows(sheet, "y", heights)
    if (row := first(voids)) is not None:
        warn(
            f"{sheet.where(row)}: y is {str(sheet.cells('y')[row].as_py()).strip()}, which stands "
            "for no data; "
            f"the ground runs straight past {counted(int(voids.sum()), 'such point')}"
        )
    return voids


def _coordinates(sheet: Sheet, name: str) -> Floats:
    values = sheet.numbers(name)
    if (row := first(~(np.abs(values) <= FARTHEST))) is not None:
        cause = "empty" if np.isnan(values[row]) else f"beyond {FARTHEST:g} m"
        remedy = f"Give every point an x and a y{sheet.leave_out(row)}."
        raise LanderError(f"{name} is {cause}", sheet.where(row), remedy)
    return values
