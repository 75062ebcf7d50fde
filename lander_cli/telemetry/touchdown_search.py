"""Finds the instant at which a log's altitude meets the ground, through its noise."""

from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from lander_cli.errors import warn
from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import first
from lander_cli.tables.options import Answer, Question
from lander_cli.telemetry.bounces import Bounce, bounces, near_miss
from lander_cli.telemetry.bounds import BRAKING, VIOLENT
from lander_cli.telemetry.descents import (
    BELOW,
    NEAR,
    TOUCHING,
    Descent,
    dead_stop,
    running_mean,
    survey,
)
from lander_cli.telemetry.final_approach import ApproachEstimate, Readings, speed_at_ground
from lander_cli.telemetry.flags import DETECTOR_WAITS, said_down
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.noise import Noise, noise_at_rest, noise_of
from lander_cli.telemetry.rest import final_rest
from lander_cli.telemetry.series import on_every_row
from lander_cli.telemetry.speeds import readings_of
from lander_cli.telemetry.steady_thrust import height_noise
from lander_cli.telemetry.stops import HARD
from lander_cli.text import number

_LISTED, _WOBBLE = 5, 0.03  # other touchdowns, and the m within which legs only spring
_MOMENT = 0.25  # seconds, in which no craft could stop
_SINKS = 0.2  # m/s; noise may show less in a craft at rest
_HARDER = 1.1  # times the speed of the first touchdown
_CLEARLY = 7.0  # deviations of the noise: a fall from which a speed can be told
_LAST_EDGES = 3
_FEWEST_ROWS = 7  # that show a log's pace
_RECENT, _CALMER = 25.0, 4.0  # seconds, and times less noise in them
_OWN_NOISE_ROWS = 100  # a descent with fewer is given the whole log's noise


class Touchdown(NamedTuple):
    t: float
    liftoff: float  # the time at which that flight was first clearly in the air
    noise: Noise
    estimate: ApproachEstimate | None = None  # if it took a fit to find it
    first_zero: float | None = None  # when the readings, joined by straight lines, first reach 0
    bounced: bool = False  # so that the next row's speeds are not those of the fall


class TouchdownSearch:
    """Searches the rows on which the altitude is known. `notes` tells what it made of them."""

    def __init__(self, log: Log, altitude: Floats, exact: bool, limit: float) -> None:
        """An `exact` altitude has no noise, however rough the ground. `limit` is that on vy."""
        self._limit = limit
        self._log, self._rows = log, np.flatnonzero(~np.isnan(altitude))
        self._t, self._read = log.columns["t"][self._rows], altitude[self._rows]
        self._exact = exact or log.raw
        if self._exact:
            self.noise = Noise()
            self._wander = None if log.raw else noise_at_rest(self._read, self.noise)
        else:
            self.noise, self._wander = height_noise(self._t, self._read, log.get("vy")[self._rows])
        self.noise = self._wander or self.noise
        rest = None if log.raw else final_rest(self._t, self._read, self.noise)
        level = rest.level + rest.creep * (self._t[-1] - self._t[rest.row]) / 2.0 if rest else 0.0
        self._ground = level if abs(level) <= 1.5 * NEAR * self.noise.size else 0.0
        self._heights = self._read - self._ground
        self._down = said_down(log)[self._rows]
        self.notes: list[str] = []
        self.descents: list[Descent] = []  # all that `find` chose among
        self.bounces: list[Bounce] = []

    def find(self, latest: float, moved: bool, wanted: Descent | None = None) -> Touchdown | None:
        """Return the hardest touchdown that begins by the time `latest`, or the `wanted` one.

        If the ground was `moved` to where the craft rests, it may have flown lower elsewhere.
        """
        descents, near_misses, jitter = survey(self._t, self._heights, self.noise, self._log.raw)
        takeoff = first(~self._down) or 0  # until then, the log says that it stands
        descents = [e for e in descents if takeoff <= e.low and self._t[e.low] <= latest]
        aloft = [each for each in descents if self._flies_on(each)]
        if aloft:
            descents = [each for each in descents if each not in aloft]
            self.notes.append(
                f"altitude passes through 0 at {self._written(aloft[0].low)}, still in flight"
            )
        if moved:
            depth = max(2.0 * NEAR * self.noise.size + 0.01 * np.ptp(self._heights), BELOW / 10.0)
            passing = [each for each in descents if each.stop < len(self._t)]
            lower = (self._heights[each.low : each.stop].min() < -depth for each in passing)
            descents = descents[max((n + 1 for n, low in enumerate(lower) if low), default=0) :]
        if (vy := self._log.columns.get("vy")) is not None:  # a craft that sinks on has not touched
            stays = (vy[self._rows[a.low : b.low]] for a, b in pairwise(descents))
            stops = [not (stay < -_SINKS).all() for stay in stays]
            descents = list(compress(descents, [*stops, True]))
            sinks = vy[self._rows] < -HARD / 2.0
            near_misses = [e for e in near_misses if not sinks[max(e - 2, 0) : e + 4].all()]
            # Nor has one whose height only wanders on the pad, while its speed shows no descent.
            peak = 0.25 * self._heights.max()
            least = 2.0 * _SINKS if self._log.may_hover else HARD / 2.0  # a walk is no flight
            moves = first(~(np.abs(vy[self._rows]) < least)) or 0
            descents = [each for each in descents if each.low > moves or each.peak > peak]
        self.descents = descents
        if wanted:
            return self._touchdown_of(wanted)
        chosen, speed = self._hardest(descents) if descents else (None, 0.0)
        self.bounces = [each for each in self._bounces(near_misses) if each.t >= self._t[takeoff]]
        sure = sorted((e for e in self.bounces if e.sure and e.t <= latest), reverse=True)
        others = (e for e in sure if not any(self._ends(each, e) for each in descents))
        bounce = next((each for each in others if each.speed > _HARDER * speed), None)
        found = self._touchdown_of(chosen) if chosen and not bounce else None
        if chosen and found and found.noise.stepped:  # it may read 0 only after a rebound
            passed = (e for e in sure if self._ends(chosen, e) and e.t < found.t - _MOMENT)
            bounce = next((each for each in passed if each.speed > HARD), None)
        if bounce:
            self.notes.append(
                "the fall meets the ground between two rows, which is taken for the touchdown"
            )
            return Touchdown(bounce.t, float(self._t[0]), self.noise, bounced=True)
        if found is None and latest == np.inf and not aloft:
            found = self._after_last_row()
        if jitter:
            self.notes.append(
                f"readings up to {number(jitter, 'm')} before the launch are taken for noise"
            )
        if near_misses and (found is None or self._t[near_misses[0]] < found.t):
            row = near_misses[0]
            warn(
                f"{self._where(row)}: the craft turns back at "
                f"{number(float(self._read[row]), 'm')}, and may have touched the "
                "ground within the noise of its readings. If so, add --touchdown-at "
                f"{self._written(row)}"
            )
        if found is None and latest == np.inf and not aloft:
            self._explain_absence()
        elif found and chosen:
            flights = [each for each in descents if each == chosen or each.peak > _WOBBLE]
            if len(flights) > 1:
                self._list_others(chosen, flights)
        return found

    def _bounces(self, near_misses: list[int]) -> list[Bounce]:
        t, heights, log = self._t, self._heights, self._log
        if log.raw:
            return []
        misses = [near_miss(t, heights, self.noise, row) for row in near_misses]
        if not self.descents and self._down[-1]:  # only the log's flag shows where the ground is
            heights = heights - heights[int(heights.argmax()) :].min()
        vy = log.get("vy")[self._rows]
        return bounces(t, heights, self.noise, vy) + misses

    def _ends(self, descent: Descent, bounce: Bounce) -> bool:
        """Whether a descent ends at a bounce. Its own fit is then the better."""
        blur, t = 2.0 * NEAR * self.noise.size / bounce.speed, self._t
        return bool(t[descent.low - 1] - blur < bounce.t <= t[descent.low] + blur)

    def _flies_on(self, descent: Descent) -> bool:
        """Whether the craft goes on well below 0, and shows that it is still flying.

        Its flag for a landing stays at 0; or, with no flag, it climbs out without a rest at 0.
        """
        log, (_, low, stop, _), t, heights = self._log, descent, self._t, self._heights
        if log.raw or log.has_stated_ground:
            return False
        raised = first(self._down[low:stop])
        last = stop - 1 if raised is None else low + raised
        climbs_out = raised is None and stop < len(t)
        # An estimator may sink through the ground on impact, but it comes back to rest at 0.
        bottom = low + int(heights[low:stop].argmin()) if climbs_out else last
        depth = -heights[bottom] - NEAR * self.noise.size
        if depth <= BELOW or t[last] - t[low] <= DETECTOR_WAITS:
            return False
        if "landed" in log.columns or not climbs_out:
            return "landed" in log.columns
        near = np.abs(heights[bottom:stop]) <= max(NEAR * self.noise.size, 0.02 * depth)
        rests = np.diff(t[bottom : stop + 1])[near].sum() > DETECTOR_WAITS
        return bool(not (rests or self._exact) and heights[stop:].max() > max(BELOW, depth / 4.0))

    def _hardest(self, descents: list[Descent]) -> tuple[Descent, float]:
        """Return the first descent and its last speed, unless a later one is clearly faster."""
        t, heights, noise = self._t, self._heights, self.noise.size
        logged = on_every_row(self._log.columns["t"], self._log.get("vy"))

        def speeds(descent: Descent) -> tuple[float, float]:
            last = descent.low - 1
            high = np.flatnonzero(heights[descent.start : last] > heights[last] + _CLEARLY * noise)
            row = descent.start + int(high[-1]) if len(high) else max(descent.start - 1, 0)
            if not np.isnan(told := logged[self._rows[last]]):
                return -float(told), -float(told)
            if not len(high):
                row, last = last, descent.low
            fall, time = heights[row] - heights[last], t[last] - t[row]
            return (fall - NEAR * noise) / time if len(high) or not noise else 0.0, fall / time

        least, likely = np.array([speeds(each) for each in descents]).T
        hardest = int(least.argmax())
        hardest = hardest if least[hardest] > _HARDER * likely[0] else 0
        return descents[hardest], max(float(likely[hardest]), 0.0)

    def _touchdown_of(self, descent: Descent) -> Touchdown | None:
        t, read, (start, low, stop, _) = self._t, self._read, descent
        noise = self.noise
        if not self._exact and (low - start >= _OWN_NOISE_ROWS or not noise.size or noise.stepped):
            rows = slice(start, low + 1)
            own, _ = height_noise(t[rows], read[rows], self._log.get("vy")[self._rows[rows]])
            noise = own if own.size or noise.stepped else noise
        noise = self._wander if self._wander and self._wander.white > noise.white else noise
        zero = None if (row := first(read[low:stop] <= TOUCHING)) is None else low + row
        plain = Touchdown(
            np.nan, float(t[start]), noise, None, None if zero is None else self._crossing(zero)
        )
        if noise.clean and not self._exact and (row := dead_stop(read, start, zero or stop)):
            return self._stopped_at(row, plain)
        if noise.clean and zero is not None and plain.first_zero is not None:
            falls = -np.diff(read[max(zero - 3, 0) : zero])
            if zero == low or (zero == low + 1 and falls[-1] > 0.9 * falls[0]):
                return plain._replace(t=plain.first_zero)

        estimate = self._fit(descent, noise)
        if zero is None:
            if estimate.t - t[-1] > max(estimate.t_uncertainty, (t[-1] - t[-2]) / 2.0):
                return None
            lowest = int(low + read[low:stop].argmin())
            warn(
                f"{self._where(lowest)}: altitude never reads 0, but comes down to "
                f"{number(float(read[lowest]), 'm')}, which is "
                "taken for the ground, given its noise and drift (--raw does not)"
            )
        elif round(self._ground, 6):
            level = number(self._ground, "m")
            self.notes.append(f"altitude then averages {level} at rest, within its noise and drift")
        when = float(np.clip(estimate.t, t[start] + 1e-5, t[-1]))
        return plain._replace(t=when, estimate=estimate)

    def _fit(self, descent: Descent, noise: Noise) -> ApproachEstimate:
        t, heights, (start, low, stop, _) = self._t, self._heights, descent
        down = first(heights[low:stop] <= max(noise.quantum / 4.0, TOUCHING))
        if noise.stepped and down is not None:
            # The step down to the ground is an edge like the others only if it is a whole one.
            row = low + down
            whole = heights[row - 1] - heights[row] <= 1.01 * noise.quantum
            rows = slice(max(start - 1, 0), row + whole)
            edges = readings_of(t[rows], heights[rows], noise)
            if len(edges.t) > 1:
                tread = float(np.diff(edges.t[-5:]).max())
                fit = speed_at_ground(edges, len(edges.t), t[row] + 2.0 * tread)
                if (t[row] - fit.t) * fit.speed < noise.quantum or not noise.quantum:
                    return fit
                # That path is still a step up where the height reads 0. It fell since.
                last = Readings(*(each[-_LAST_EDGES:] for each in edges))
                return speed_at_ground(last, len(last.t), t[row] + 2.0 * tread)
        # Over minutes, the flight's own course passes for a wander, and would flatten a flare.
        recent = int(t.searchsorted(t[low] - _RECENT))
        if start < recent < low - _OWN_NOISE_ROWS:
            late = noise_of(t[recent:low], heights[recent:low])
            if 0.0 < _CALMER * late.white < noise.white and noise is not self._wander:
                noise = noise._replace(white=max(late.white, noise.roughness))
        settled = first(running_mean(heights[low:stop]) <= 0.5 * noise.size)
        end = stop if settled is None else min(stop, low + 2 * settled + 6)
        readings: Readings = readings_of(
            t[start:end], heights[start:end], noise._replace(stepped=False)
        )
        beyond = t[end - 1] - t[low - 1] if end == len(t) else 0.0
        return speed_at_ground(readings, max(low - start - 1, 1), t[end - 1] + beyond)

    def _crossing(self, row: int) -> float:
        t, above, below = self._t, float(self._read[row - 1]), float(self._read[row])
        if not (above > TOUCHING and below < -TOUCHING):
            return float(t[row])
        instant = t[row - 1] + above / (above - below) * (t[row] - t[row - 1])
        return float(max(instant, np.nextafter(t[row - 1], np.inf)))

    def _after_last_row(self) -> Touchdown | None:
        """Many programs stop logging on impact, so that their last row is still in the air."""
        log, t, heights = self._log, self._t, self._heights
        if log.raw or log.has_mission or len(t) < _FEWEST_ROWS:
            return None
        if log.columns["t"][-1] - t[-1] > 1.2 * np.diff(t[-6:]).max():  # it goes on with no height
            return None
        higher = heights[:-1] > heights[-1] + _CLEARLY * self.noise.size + TOUCHING
        if not (heights[-1] > TOUCHING and higher.any()):
            return None
        start, step = int(np.flatnonzero(higher)[-1]), 1.2 * float(np.diff(t[-6:]).max())
        speed = (heights[start] - heights[-1]) / (t[-1] - t[start])
        speed = np.fmax(speed, -log.get("vy")[-1])
        wait = float(heights[-1] / speed)
        step += self.noise.quantum / 2.0 / speed
        braking = speed / (2.0 * wait)
        # It is no question only if neither a burn nor a fall could still change the verdict.
        decided = abs(speed**2 - self._limit**2) > 2.0 * BRAKING * heights[-1]
        if wait <= step and decided and (braking > VIOLENT or wait <= _MOMENT):
            self.notes.append(
                f"the log ends {number(float(heights[-1]), 'm')} above the ground, too late to "
                "avoid it (--raw leaves it in the air)"
            )
            return Touchdown(float(t[-1]) + wait, float(t[0]), self.noise)
        if self.noise.clean:  # the ground may have cut the last step short
            speed = max(speed, (heights[-3] - heights[-2]) / (t[-2] - t[-3]))
            wait = float(heights[-1] / speed)
        if wait <= max(step, 2.0 * _MOMENT * (speed > self._limit)) and not log.has_stated_ground:
            answers: list[Answer] = [{"touchdown_at": log.moment(-1)}]
            answers.append({"offset": {log.source.key(log.height): 0}})
            cause = f"the log ends in the air, but the craft would be down within {wait:.2g} s"
            raise Question(cause, self._where(-1), answers=answers)
        return None

    def _stopped_at(self, row: int, found: Touchdown) -> Touchdown:
        self.notes.append(
            f"the fall stops dead at {number(float(self._read[row]), 'm')}, which is taken for "
            "the ground"
        )
        return found._replace(t=float(self._t[row]))

    def _explain_absence(self) -> None:
        if not np.ptp(self._read):
            log = self._log
            if not (log.raw or log.has_mission or log.has_stated_ground):
                answers = [{"offset": {log.source.key(log.height): 0}}]
                aside = "If another column is the height, choose it with --map."
                raise Question("the height never changes", log.where(), "", answers, aside)
            self.notes.append("no touchdown, since the height never changes")
            return
        self.notes.append(
            "no touchdown, since no descent reaches the ground (see --touchdown-at, or --offset if "
            "the ground is elsewhere)"
        )
        if self._read.max() < -0.02 * self._read.min():
            warn(
                f"{self._log.where()}: the craft is never above the ground. If down is positive, "
                "turn the height with --scale"
            )

    def _list_others(self, chosen: Descent, descents: list[Descent]) -> None:
        log, rows, others = self._log, self._rows, [each for each in descents if each != chosen]
        highest = sorted(sorted(others, key=lambda descent: -descent.peak)[:_LISTED])
        choices = "; ".join(
            f"at {self._written(each.low)} from {number(each.peak, 'm')} with "
            f"{log.choosing(int(rows[each.start]), int(rows[each.stop - 1]) + 1)}"
            for each in highest
        )
        text = (
            f"altitude comes down to the ground {len(descents):,} times, and the hardest is taken. "
            f"Import another {choices}; or each flight with --split"
        )
        if chosen != descents[0] or max(each.peak for each in others) > chosen.peak:
            warn(f"{log.where()}: {text}")
        else:
            self.notes.append(text)

    def _where(self, row: int) -> str:
        return self._log.where(int(self._rows[row]))

    def _written(self, row: int) -> str:
        return self._log.written(int(self._rows[row]))
