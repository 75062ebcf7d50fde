"""A logged height's levels: the one that it starts on, and the one that it ends on."""

from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import first
from lander_cli.tables.options import Question
from lander_cli.telemetry.descents import NEAR
from lander_cli.telemetry.drift import DRIFT
from lander_cli.telemetry.flags import flagged_rows
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.rest import Rest, final_rest
from lander_cli.telemetry.series import fitted_line, on_every_row
from lander_cli.telemetry.steady_thrust import height_noise
from lander_cli.text import number

CLOSE = 0.5  # m; a range finder on a craft that stands reads less
_CREEPS_FOR, _CREEP = 10.0, 0.1  # the most seconds and m/s of a rest's drift, before that rest
EXACT = 0.02  # m, of noise that is a game's rounding and its engine's pulses
GENTLE = 0.5  # m/s; a craft that eases into a hover arrives more slowly
DRIFTS = 0.05  # m/s; a height that arrives more slowly was at rest already
SINKING, _SINKING_FOR = 1.0, 6.0  # m/s and seconds: a descent that no walk or drift is like


class Ground(NamedTuple):
    readings: Floats | None  # on each of the log's rows; None if it is at 0
    note: str = ""
    hovers: bool = False  # at the end, above that ground


def offset_to(level: float) -> float:
    """Return the offset, in whole millimetres, that leaves a level on or just below the ground."""
    return float(np.floor(round(-level * 1e3, 3)) / 1e3 + 0.0)


class Levels:
    """The rows of a log that have a height, their noise, and the levels on which they stay."""

    def __init__(self, log: Log, name: str) -> None:
        self.log, self.name, self.rows = log, name, log.known(name)
        self.key = log.source.key(name)
        t, heights = log.columns["t"][self.rows], log.columns[name][self.rows]
        self.t, self.heights, self.flagged = t, heights, max(flagged_rows(log), default=None)
        vy = log.get("vy")
        self.vy = on_every_row(log.columns["t"], vy)[self.rows]
        noise, wander = height_noise(t, heights, vy[self.rows])
        self.noise = wander or noise
        self.is_measured = not self.noise.clean or self.noise.size > EXACT / 2.0
        self.drift = DRIFT * float(np.ptp(heights))
        self.band = max(NEAR * self.noise.size, noise.quantum * noise.stepped, self.drift / 100)

    def at(self, rest: Rest, reason: str) -> Ground:
        resting = np.maximum(self.log.columns["t"] - self.t[rest.row], -_CREEPS_FOR)
        return Ground(
            rest.level
            + np.where(resting < 0.0, np.clip(rest.creep, -_CREEP, _CREEP), rest.creep) * resting,
            f"{self.name} counts from {number(rest.level, 'm')}, which is taken for the ground, "
            f"since {reason} (--offset {self.key}=0 does not)",
        )

    def question(self, cause: str, level: float, aloft: bool = False) -> Question:
        """Offer `level` as the ground, and a ground below it: first, if the craft seems `aloft`."""
        offsets = [offset_to(level), 0.0]
        if aloft:
            lowest = float(self.heights[int(self.heights.argmax()) :].min())
            clear = lowest > self.band
            offsets = [0.0 if clear else np.ceil(1.0 + self.band - lowest), *offsets[: 2 - clear]]
        answers = [{"offset": {self.key: value}} for value in offsets]
        return Question(cause, self.log.where(), answers=answers)

    def pad(self) -> float | None:
        """Return the level on which the log begins, if the craft stands there and then climbs."""
        heights, level = self.heights, float(np.median(self.heights[:5]))
        leaves = first(np.abs(heights - level) > 2.0 * self.band + 10.0 * self.drift)
        stands = np.abs(heights[:3] - level).max() <= self.band + self.drift / 10.0
        flies = heights.max() - level > min(abs(level) / 4.0, CLOSE)  # as no hover wanders
        return level if stands and flies and leaves and heights[leaves] > level else None

    def rest(self) -> Rest | None:
        t, heights, log = self.t, self.heights, self.log
        if self.flagged is not None:  # a land detector waits, so the craft is at rest by then
            stop = int(self.rows.searchsorted(self.flagged)) + 1
            after = int(t.searchsorted(t[min(stop, len(t)) - 1] + 2.0))
            rest = final_rest(t[:after], heights[:after], self.noise)
            off = abs(heights[-1] - rest.level) if rest and not rest.creep else 0.0
            if stop >= len(t) - 1 and off > max(2.0 * self.band, CLOSE / 10.0):
                return None  # the log ends with its flag, so that was a hover on the way down
            return rest if rest and rest.row < stop else None
        if not log.may_hover:
            fall = np.interp(t - _SINKING_FOR, t, heights) - heights
            sunk = np.flatnonzero(fall > SINKING * _SINKING_FOR + self.band)
            if len(sunk) and sunk[-1] < len(t) - 3:
                start, stop = t.searchsorted(t[sunk[-1]] + np.array([-1.0, 2.0]))
                return Rest(int(start), float(np.median(heights[start:stop])))
        speeds = self.vy
        moved = t[~(np.abs(speeds) < 0.1)].max(initial=t[0])
        rest = final_rest(t, heights, self.noise, still=float(t[-1] - moved))
        row = int(t.searchsorted(moved)) + 1
        if rest is None and 3 <= row <= len(t) - 3 and speeds[row - 3] < -GENTLE:
            return Rest(row, float(np.median(heights[row:])), brief=True)
        return None if rest and self._sinks_on(rest) else rest

    def _sinks_on(self, rest: Rest) -> bool:
        """Whether vy shows a descent through a rest: a simulation's slow one, or a last drop."""
        speeds, heights = self.vy, self.heights
        slow = (speeds[rest.row :] < rest.creep / 2.0).all() and rest.creep < -DRIFTS
        last = speeds[~np.isnan(speeds)][-1:]
        drops = (last < -GENTLE).any() and heights[-1] < rest.level - 2.0 * self.band - EXACT
        return bool(drops or (slow and not self.is_measured) or self.sinks_evenly(rest.row))

    def sinks_evenly(self, row: int) -> bool:
        """Whether the height and vy agree on one slow descent, from soon after a row to the end.

        No sensor's vy is so even, though a rounded height may pass for a measured one.
        """
        rows = slice(min((row + len(self.t)) // 2, len(self.t) - 3), None)
        slope = fitted_line(self.t[rows], self.heights[rows])[0]
        return slope < -DRIFTS and np.allclose(self.vy[rows], slope, rtol=0.05)
