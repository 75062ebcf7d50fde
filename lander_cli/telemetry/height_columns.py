"""Which of a table's columns is the height: `y` or `z`, above the ground or above the sea."""

import re
from contextlib import suppress

import numpy as np

from lander_cli.errors import LanderError, quoted, warn
from lander_cli.numerics.jit import Floats
from lander_cli.tables.headers import split_header
from lander_cli.tables.sheet import Sheet
from lander_cli.tables.units import ABOVE_GROUND, ABOVE_SEA

_SENSOR = (
    "(?:filtered|smoothed|estimated|true|baro|barometric|pressure|gps"
    "|radar|radio|laser|lidar|rel|relative)"
)
_DATUM = f"(?:{ABOVE_GROUND}|{ABOVE_SEA})"
_HEIGHT = f"(?:{_SENSOR}|{_DATUM})*(?:altitude|alt|height)(?:{_SENSOR}|{_DATUM})*|agl|hagl"
_OVER_GROUND = re.compile(f"(?i){ABOVE_GROUND}|radar|radio|laser|lidar|rel")
_OVER_SEA = re.compile(f"(?i){ABOVE_SEA}")
_Z = "z|zpos(?:ition)?|pos(?:ition)?z"
_VZ = "vz|zvel(?:ocity)?|vel(?:ocity)?z|zspeed|speedz"
_CLIMB = "climb(?:rate)?|rateofclimb|vario|vspeed|vertspeed|vertvel"


def choose_heights(sheet: Sheet, notes: list[str]) -> Sheet:
    """Settle `altitude`, `y` and `vy`, wherever no option has."""
    mapped = sheet.options.map
    if "altitude" not in mapped:
        sheet = _choose_altitude(sheet, notes)
    z, vz = (next(iter(sheet.matching(*each)), None) for each in ((_Z, "m"), (_VZ, "m/s")))
    if z is not None and not {"y", "altitude"} & mapped.keys() and "altitude" not in sheet:
        if "y" not in sheet:
            sheet = sheet.taking("y", z)
        else:
            _check_up(sheet, z, vz)
            vz = None
    elif vz is not None and "vy" in sheet and "vy" not in mapped:
        if (
            "y" in mapped
            and "y" in sheet
            and re.fullmatch(_Z, split_header(sheet.header("y"), "m").name)
        ):
            return sheet.taking("vy", vz)
        if np.ptp(_values(sheet, vz)) > 0.0:
            option = sheet.options.hint("map", sheet.headers[vz], "vy")
            warn(
                f"{sheet.path}: {sheet.source('vy')} is taken for the vertical speed. If z is up, "
                f"add {option}"
            )
    climb = vz if vz is not None else next(iter(sheet.matching(_CLIMB, "m/s")), None)
    if climb is not None and "vy" not in mapped and "vy" not in sheet:
        return sheet.taking("vy", climb)
    return sheet


def _choose_altitude(sheet: Sheet, notes: list[str]) -> Sheet:
    """Prefer a height above the ground: by its header, or else by its coming nearer to 0."""
    found = sheet.matching(_HEIGHT, "m")
    usual = sheet.index("altitude") if "altitude" in sheet else None
    if not found or (usual is None and "y" in sheet):
        return sheet
    # Their values matter only if there is a choice.
    columns = {i: _values(sheet, i) if len(found) > 1 else np.zeros(1) for i in found[:10]}

    def rank(index: int) -> tuple[bool, int, bool, bool]:
        header, values = sheet.headers[index], columns[index]
        datum = -1 if _OVER_GROUND.search(header) else 1 if _OVER_SEA.search(header) else 0
        return bool(np.ptp(values) == 0.0), datum, not _nears_zero(values), index != usual

    best = min(columns, key=rank)
    if usual in columns and rank(best)[1] >= 0 and rank(best)[2] and rank(usual)[1] < 1:
        best = usual  # nothing speaks for the other
    if usual is not None and best != usual:
        notes.append(
            f"{quoted(sheet.headers[best])} is taken for the height above the ground, and not "
            f"{sheet.source('altitude')} (see --map altitude=)"
        )
    if rank(best)[1] == 1 and "altitude" not in sheet.options.offset:
        warn(
            f"{sheet.path}: {quoted(sheet.headers[best])} counts from the sea. Unless the ground "
            "is "
            f"at sea level, add {sheet.options.hint('offset', '-GROUND', 'altitude')} in metres"
        )
    return sheet.taking("altitude", best)


def _check_up(sheet: Sheet, z: int, vz: int | None) -> None:
    """With both y and z, y is up, as in most games. Warn unless the numbers bear that out."""
    ys, zs = _values(sheet, sheet.index("y")), _values(sheet, z)
    if np.ptp(zs) == 0.0 or (_lands(ys) and not _lands(zs)):
        return
    hint = sheet.options.hint
    options = [hint("map", sheet.headers[z], "y")]
    options += [hint("map", "none", "vy")] if vz is None and "vy" in sheet else []
    warn(
        f"{sheet.path}: {sheet.source('y')} is taken for the height. If {quoted(sheet.headers[z])} "
        f"is up, add {' '.join(options)}; if not, {hint('map', sheet.header('y'), 'y')}"
    )


def _values(sheet: Sheet, index: int) -> Floats:
    """Return a column's numbers without gaps. A column with none counts as one 0."""
    values = np.zeros(0)
    with suppress(LanderError):
        values = sheet.as_written(index, required=False)[0]
    values = values[~np.isnan(values)]
    return values if len(values) else np.zeros(1)


def _nears_zero(values: Floats) -> bool:
    return bool(values.min() <= 0.02 * np.ptp(values))


def _lands(values: Floats) -> bool:
    return bool(max(abs(values[-1]), -values.min()) < 0.1 * values.max())
