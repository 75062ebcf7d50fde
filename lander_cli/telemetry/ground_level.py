"""What a logged height reads on the ground where the craft comes down. That need not be 0.

A log that ends level may end on the ground or in a hover. Its land detector decides, or else its
range finder, its engine, the way in which it stopped, or the level from which it took off.
"""

from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import first
from lander_cli.tables.options import Question
from lander_cli.telemetry.bounces import Bounce, bounces
from lander_cli.telemetry.bounds import COARSE_STEP
from lander_cli.telemetry.descents import BELOW, NEAR
from lander_cli.telemetry.drift import DRIFT, RESTS_FOR, ZEROED, long_stay
from lander_cli.telemetry.evidence import same_shape
from lander_cli.telemetry.flags import DETECTOR_WAITS, flagged_rows, said_down
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.logged_impact import last_stop, logged_impact
from lander_cli.telemetry.rest import Rest, arrival, final_rest
from lander_cli.telemetry.series import fill_gaps, has_own_rows, integral
from lander_cli.telemetry.steady_thrust import height_noise
from lander_cli.telemetry.stops import HARD, cushioned_stop, stops_in_speed
from lander_cli.text import number

_CLOSE = 0.5  # m; a range finder on a craft that stands reads less
_LAST_DESCENT, _RANGED = 120.0, 2.0  # the seconds and metres of it that are held against the height
_CREEPS_FOR, _CREEP = 10.0, 0.1  # the most seconds and m/s of a rest's drift, before that rest
_ALIKE = 0.75  # their correlation; a barometer is disturbed by the rotors near the ground
_FASTER = 1.4  # times the fall of a clean height: a range finder that shows more contradicts it
_DETECTED = 1.2  # seconds, by which a land detector has seldom not spoken
_EXACT = 0.02  # m, of noise that is a game's rounding and its engine's pulses
_MEAN_BRAKING = 8.0  # m/s², on average, beyond an engine's
_GENTLE = 0.5  # m/s; a craft that eases into a hover arrives more slowly
_DRIFTS = 0.05  # m/s; a height that arrives more slowly was at rest already
_LOW = 50.0  # m; a level below this is more likely a hover than a pad above the sea
_CHECKED = 4.0  # seconds, for which an opening parachute may check a fall
_SINKING, _SINKING_FOR = 1.0, 6.0  # m/s and seconds: a descent that no walk or drift is like
_FROM_PAD = "it took off from there"


class Ground(NamedTuple):
    readings: Floats | None  # on each of the log's rows; None if it is at 0
    note: str = ""
    hovers: bool = False  # at the end, above that ground


def find_ground(log: Log, name: str) -> Ground:
    """Find the ground in the column `name`. Raises a `Question` if it is in doubt."""
    return _Search(log, name).ground() if len(log.known(name)) > 3 else Ground(None)


def offset_to(level: float) -> float:
    """Return the offset, in whole millimetres, that leaves a level on or just below the ground."""
    return float(np.floor(-level * 1e3) / 1e3 + 0.0)


def _drops_to_floor(ranges: Floats, heights: Floats) -> bool:
    """Whether a range finder leaps to a fixed reading, as many do below their shortest range."""
    row = int(np.flatnonzero(ranges != ranges[-1]).max(initial=0))
    if row < 3:
        return False
    leap, usual = ranges[row] - ranges[-1], np.abs(np.diff(ranges[max(row - 5, 0) : row + 1])).max()
    return bool(leap > 2.5 * usual and heights[row] - heights[row + 1] < leap / 2.0)


class _Search:
    def __init__(self, log: Log, name: str) -> None:
        self._log, self._name, self._rows = log, name, log.known(name)
        self._key = log.source.key(name)
        t, heights = log.columns["t"][self._rows], log.columns[name][self._rows]
        self._t, self._heights, self._flagged = t, heights, max(flagged_rows(log), default=None)
        vy = log.get("vy")
        self._vy = (fill_gaps(log.columns["t"], vy) if has_own_rows(vy) else vy)[self._rows]
        noise, wander = height_noise(t, heights, vy[self._rows])
        self._noise = wander or noise
        self._is_measured = not self._noise.clean or self._noise.size > _EXACT / 2.0
        self._drift = DRIFT * float(np.ptp(heights))
        self._band = max(NEAR * self._noise.size, noise.quantum * noise.stepped, self._drift / 100)

    def ground(self) -> Ground:
        found = self._by_end()
        if found.readings is None and (rest := self._back_on_pad()):
            return self._at(rest, "it took off from there, and comes back to rest there")
        return found

    def _back_on_pad(self) -> Rest | None:
        """Return a rest on a pad above 0, after which the craft flies again or is carried off."""
        t, heights, pad, near = self._t, self._heights, self._pad(), self._band + self._drift
        if pad is None or heights.min() <= self._band or "landed" in self._log.columns:
            return None
        on_pad = np.abs(heights - pad) <= min(near, self._band + _CLOSE / 5.0)
        stays = np.flatnonzero(np.diff(on_pad, prepend=False, append=False)).reshape(-1, 2)
        left = first(heights > pad + 4.0 * near) or len(t)
        for start, stop in stays[stays[:, 0] > left].tolist():
            if t[stop - 1] - t[start] >= DETECTOR_WAITS and stop - start > 3:
                return Rest(start, float(np.median(heights[start:stop])))
        return None

    def _by_end(self) -> Ground:
        heights, band, pad = self._heights, self._band, self._pad()
        if ranged := self._ranged():
            return ranged
        if (rest := self._rest()) is None:
            if pad and abs(heights[-1] - pad) <= band + self._drift < abs(pad):
                return self._at(Rest(0, pad), _FROM_PAD)
            if self._flagged is not None and heights.max() < 0.0:  # as a screen's y is
                level = float(np.interp(self._log.columns["t"][self._flagged], self._t, heights))
                return self._at(Rest(0, level), "the log says that it is down")
            self._check_stay()
            self._check_fall()
            return Ground(None)
        # An estimator that sinks through the ground settles too slowly to show where that is.
        overshoot = rest.overshoot if rest.overshoot > rest.level else 0.0
        ends_at_zero = abs(heights[-1]) < 1e-6  # as a simulator's slowest descent does
        if abs(rest.level) <= max(NEAR * self._noise.size, 2.0 * overshoot, 1e-6) or ends_at_zero:
            self._check_fall()
            return Ground(None)
        swing = 2.0 * band + min(0.1 * float(np.ptp(heights)), _CLOSE / 2.0)
        if heights.max() < rest.level + swing and self._flagged is None and pad is not None:
            return Ground(None)  # it climbs to a cruise, and never comes down
        if self._plunges_to(rest.level):
            return Ground(None, f"{self._name} sinks in to {number(rest.level, 'm')} on impact")
        return self._weighed(rest, pad)

    def _plunges_to(self, level: float) -> bool:
        """Whether the craft passes 0 too fast to brake by a level below, yet eases into that."""
        t, heights = self._t, self._heights
        row = int(np.flatnonzero(heights > 0.0).max(initial=0))
        if not (-ZEROED < level < -2.0 * self._band and 0 < row < len(t) - 2):
            return False
        speed = (heights[row - 1] - heights[row] - self._band) / (t[row] - t[row - 1])
        settled = first(heights[row:] < 0.9 * level) or 0
        slowly = speed * (t[row + settled] - t[row + 1]) > -1.5 * level
        return bool(slowly and speed**2 > -2.0 * _MEAN_BRAKING * level)

    def _ranged(self) -> Ground | None:
        """Return the ground as a range finder shows it, if that follows the height's last descent.

        Out of its range it reads anything. So the ground is taken to be level before that, except
        where the two agree within the height's noise, which must not pass for a touchdown.
        """
        t, heights = self._log.columns["t"], self._log.columns[self._name]
        ranges = self._log.get("clearance")
        rows = np.flatnonzero(~np.isnan(ranges + heights) & (t > t[-1] - _LAST_DESCENT))
        if len(rows) < 5:
            return None
        highest = min(ranges[rows].max(), ranges[rows[-1]] + _RANGED)
        rows = rows[np.flatnonzero(ranges[rows] >= highest)[-1] :]
        fallen = ranges[rows[0]] - ranges[rows[-1]]
        if len(rows) < 5 or fallen < _CLOSE or not same_shape(heights[rows], ranges[rows], _ALIKE):
            return None
        if _drops_to_floor(ranges[rows], heights[rows]):
            return None
        last = float(np.median(ranges[rows[-5:]]))
        if self._outweighs(last, fallen, heights[rows[0]] - heights[rows[-1]]):
            return None
        began = self._pad() is not None and abs(np.median(ranges[:5]) - last) <= 0.1 * _CLOSE
        if last > _CLOSE and not began and np.array_equal(ranges[rows], heights[rows]):
            return None  # it is the height itself, and may be mounted well above the feet
        if _CLOSE / 3.0 < last <= _CLOSE and not began and self._eases_in():
            return None  # that may be a low hover
        stands = (last <= _CLOSE or began) and np.ptp(
            ranges[rows[-5:]]
        ) <= 0.1 * _CLOSE + self._band
        ground = np.interp(t, t[rows], heights[rows] - ranges[rows] + last * stands)
        own = heights - ranges + last * stands
        agree = abs(own - np.median(own[rows])) < 2.0 * self._band
        agree &= ranges < np.nanmax(ranges)  # it may stick at the end of its range
        ground[agree] = own[agree]
        since = f"from {self._log.written(int(rows[0]))} on, and wherever the two agree"
        return Ground(ground, f"{self._name} follows the range finder {since}")

    def _eases_in(self) -> bool:
        t, heights = self._t, self._heights
        rest = long_stay(t, heights, DETECTOR_WAITS) or self._rest()
        came = rest and self._flagged is None and arrival(t, heights, rest, self._noise)
        return bool(came and (came.eases or came.last < 0.6 * came.earlier))

    def _outweighs(self, last_range: float, ranged: float, fallen: float) -> bool:
        """Whether a clean height that rests at 0 shows the ground better than a range finder.

        Raises a `Question` if the craft may stand as well as hover where that reads well above 0,
        or if the last descent is `ranged` as far longer than the height has `fallen`.
        """
        if not self._noise.clean or (rest := self._rest()) is None:
            return False
        at_zero = abs(rest.level) <= self._band
        came = arrival(self._t, self._heights, rest, self._noise)
        if (
            last_range > _CLOSE
            and self._flagged is None
            and (came.eases if at_zero else came.is_hard)
        ):
            cause = (
                f"the craft stops as if on the ground, but the range finder reads "
                f"{number(last_range, 'm')} there"
            )
            offsets = (round(0.0 - rest.level, 6), round(last_range - rest.level, 6))
            answers = [{"offset": {self._key: value}} for value in offsets]
            raise Question(cause, self._log.where(), answers=answers)
        if at_zero and ranged > _FASTER * fallen > 0.0:
            ratio = float(f"{ranged / fallen:.3g}")
            cause = f"the range finder falls {ratio:g} times as fast as {self._name}"
            ignored = {"map": {"clearance": "none"}}
            raise Question(
                cause, self._log.where(), answers=[{"scale": {self._key: ratio}}, ignored]
            )
        return at_zero

    def _weighed(self, rest: Rest, pad: float | None) -> Ground:
        log, level, above_pad = self._log, rest.level, rest.level - (pad or 0.0)
        throttle = log.get("throttle", 0.0)
        came = arrival(self._t, self._heights, rest, self._noise)
        if came.brakes and (speed := self._cut_short(rest)):
            came = came._replace(final=speed)
        stop = last_stop(self._t, self._vy, self._heights) if came.brakes else None
        if stop and abs(self._heights[stop.row + 1] - level) < BELOW:
            speed = min(-stop.speed, HARD)  # so that the heights' braking leaves it a question
            came = came._replace(last=speed, earlier=speed, final=speed)
        falls, lasts = self._bounces_on(rest), self._t[-1] - self._t[rest.row]
        launch = self._heights[: int(self._heights.argmax()) + 1].min()
        since = log.written(int(self._rows[rest.row]))
        stays = f"the craft stays at {number(level, 'm')} from {since} on"
        if lasts < _CHECKED and level > max(launch, 0.0) + _LOW and self._flagged is None:
            self._check_stay(rest)
            cause = f"{stays}, far above its launch, and too briefly to rule out a parachute's jolt"
            raise self._question(cause, level, True)
        at_top = level - launch > max(_LOW, 0.8 * np.ptp(self._heights)) and not came.eases
        if at_top and self._flagged is None:  # an estimator may freeze or swing at an apogee
            raise self._question(f"{stays}, near the top of its flight", level, True)
        impacts = [each for each in falls if each.sure and each.speed > HARD]
        is_down = {
            "the log says that it is down": self._flagged is not None,
            "it rests there with its engine off": throttle.any()
            and not throttle[self._rows[rest.row] + 1 :].any(),
            "it rests there": not log.may_hover,
            "no craft hovers so low": "landed" not in log.columns
            and abs(level) < min(_CLOSE / 10.0, self._drift),
            "it springs back to there": self._springs_back(level),
            "it bounces there": "landed" not in log.columns
            and any(self._rises_after(each.t) for each in impacts),
        }
        guesses = {
            "it stops dead there": came.is_hard or self._is_jolted(rest),
            _FROM_PAD: pad is not None
            and abs(above_pad) <= max(self._band, min(0.1, 10.0 * self._drift)),
            "it rests there, within an altimeter's drift": abs(above_pad)
            <= min(self._drift, _CLOSE)
            and not came.eases,
            "it rests there, below 0": level < 0.0 and (above_pad > -self._drift or not came.eases),
        }
        brief = lasts < DETECTOR_WAITS
        # Below where it set out, a craft is more likely on lower ground, with a drifting altimeter.
        climbed = self._heights.max() - launch > 0.2 * np.ptp(self._heights)
        lowest = max(launch, 0.0) if climbed else 0.0
        is_back = self._is_near_launch(level)
        is_up = {
            "its flag shows no landing": "landed" in log.columns and not brief,
            "it eases into that": came.eases and level > lowest and not (falls or is_back),
            "it was on the ground before": rest.overshoot > level - self._band > 0.0,
        }
        if reason := next((reason for reason, holds in is_down.items() if holds), None):
            return self._at(rest, reason)
        if came.last < _DRIFTS or came.eases:
            self._check_stay(rest)
        if self._is_frozen(rest):
            raise self._question(f"{stays} without its noise, as if the link was lost", level, True)
        # Between coarse rows nothing shows the stop, but a 0 that is near is likely the ground.
        near = _LOW if pad is not None else max(_LOW, float(np.ptp(self._heights)))
        hovers = came.brakes or (came.is_hidden and 3.0 * self._drift < level < near)
        hovers &= pad is not None or level < _LOW or came.eases or lasts < RESTS_FOR
        hovers |= bool(throttle[-1] > 0.5 * np.median(throttle) > 0.0)
        below_launch = climbed and level < launch - _CLOSE and (level > _LOW or not came.eases)
        dip = level - self._heights[int(self._heights.argmax()) :].min() - self._band
        hovers |= (
            self._noise.size < _EXACT * 1.5 and _LOW > level > 2.0 * dip > _CLOSE
        )  # it swings into a set point
        hovers |= float(np.ptp(self._heights)) < min(level / 4.0, _CLOSE)  # it never came down
        hovers &= not (falls or -ZEROED < above_pad < 0.0 or below_launch)
        hovers &= not cushioned_stop(self._t, self._heights, self._vy)
        # A sensor that begins and ends on one level most likely counts from the sea.
        is_back |= guesses[_FROM_PAD] and (level > _LOW or not self._noise.clean)
        aloft = hovers and not is_back
        flagged_up = "landed" in log.columns and pad is not None and above_pad > _CLOSE
        aloft |= flagged_up and not (came.is_hard or falls)
        aloft &= level > 0.0 or came.step < COARSE_STEP  # below 0, the braking must have been seen
        if reason := next((reason for reason, holds in guesses.items() if holds), None):
            flew_lower = self._heights.min() < level - 0.3 * np.ptp(self._heights)
            unsure = hovers or ((rest.brief or flew_lower) and not came.is_hard)
            aloft |= bool(flew_lower and reason == _FROM_PAD)
            if unsure and abs(level) > max(_CLOSE, self._drift) and "landed" not in log.columns:
                raise self._question(f"{stays}; {reason}, but that may be a hover", level, aloft)
            if "landed" not in log.columns or said_down(log)[-1]:
                return self._at(rest, reason)
            # The flag may be late, and a wreck or a craft that stays armed may never raise it.
            if brief or abs(level) < _CLOSE / 5.0 or (came.is_hard and not throttle[-1] > 0.0):
                raise self._question(
                    f"{stays}; {reason}, but the log does not say that it is down", level
                )
        if reason := next((reason for reason, holds in is_up.items() if holds), None):
            option = f"--offset {self._key}={offset_to(level):.3f}"
            return Ground(None, f"{stays}: a hover, since {reason} ({option} lands it)", True)
        raise self._question(
            f"{stays}, and nothing shows whether that is the ground or a hover", level, aloft
        )

    def _cut_short(self, rest: Rest) -> float:
        """Return a logged speed that lasts until the rest, though noisy heights ease into it."""
        t, vy = self._t, self._vy
        impact = logged_impact(t, vy, self._heights - rest.level, t[rest.row], self._band)
        if impact is None:
            return 0.0
        steady = min(impact.speed, vy[max(impact.row - 1, 0)]) < 0.7 * np.interp(
            t[impact.row] - 0.5, t, vy
        )
        return -impact.speed * bool(steady or impact.speed + impact.uncertainty < -_GENTLE)

    def _bounces_on(self, rest: Rest) -> list[Bounce]:
        """Return the falls that end at the level of a rest, with nothing lower after them."""
        t, above = self._t, self._heights - rest.level
        vy = self._vy
        slack = max(2.0 * self._band, _CLOSE / 2.0)
        lowest = np.minimum.accumulate(above[::-1])[::-1]
        return [
            each
            for each in bounces(t, above, self._noise, vy)
            if each.speed > _GENTLE and lowest[t.searchsorted(each.t)] > -slack
        ]

    def _springs_back(self, level: float) -> bool:
        """Whether the last descent goes through a level, and is turned round as no engine could."""
        t, above = self._t, self._heights - level
        start = int(np.flatnonzero(above > _RANGED / 2.0).max(initial=0))
        if (row := first(above[start:] < 0.0)) is None or not (row := start + row) > 1:
            return False
        speed = (above[row - 2] - above[row - 1]) / (t[row - 1] - t[row - 2])
        speed -= self._band / (t[row - 1] - t[row - 2])
        depth = -float(above[row:].min())
        return bool(
            speed > _SINKING and 2.0 * self._band < depth < speed**2 / (2.0 * _MEAN_BRAKING)
        )

    def _rises_after(self, instant: float) -> bool:
        after = self._heights[self._t.searchsorted(instant, "right") :]
        return bool((after - np.minimum.accumulate(after)).max() > 2.0 * self._band)

    def _is_frozen(self, rest: Rest) -> bool:
        """Whether a noisy height repeats one value, while the logged speed still shows a fall."""
        rows = self._rows[(rest.row + len(self._t)) // 2 :]
        vy = self._log.get("vy", 0.0)[rows]
        still = not np.ptp(self._log.columns[self._name][rows])
        return bool(still and not self._noise.clean and (vy < -_SINKING).all())

    def _is_jolted(self, rest: Rest) -> bool:
        """Whether the logged speed shows a hard impact at the level of a rest, just before it."""
        t, log = self._log.columns["t"], self._log
        return any(
            stop.speed > HARD
            and abs(stop.level - rest.level) < _CLOSE
            and abs(t[stop.row] - self._t[rest.row]) < DETECTOR_WAITS
            for stop in stops_in_speed(t, log.columns[self._name], log.get("vy"))
        )

    def _at(self, rest: Rest, reason: str) -> Ground:
        resting = np.maximum(self._log.columns["t"] - self._t[rest.row], -_CREEPS_FOR)
        return Ground(
            rest.level
            + np.where(resting < 0.0, np.clip(rest.creep, -_CREEP, _CREEP), rest.creep) * resting,
            f"{self._name} counts from {number(rest.level, 'm')}, which is taken for the ground, "
            f"since {reason} (--offset {self._key}=0 does not)",
        )

    def _question(self, cause: str, level: float, aloft: bool = False) -> Question:
        """Offer `level` as the ground, and a ground below it: first, if the craft seems `aloft`."""
        offsets = [offset_to(level), 0.0]
        if aloft:
            lowest = float(self._heights[int(self._heights.argmax()) :].min())
            clear = lowest > self._band
            offsets = [0.0 if clear else np.ceil(1.0 + self._band - lowest), *offsets[: 2 - clear]]
        answers = [{"offset": {self._key: value}} for value in offsets]
        return Question(cause, self._log.where(), answers=answers)

    def _pad(self) -> float | None:
        """Return the level on which the log begins, if the craft stands there and then climbs."""
        heights, level = self._heights, float(np.median(self._heights[:5]))
        leaves = first(np.abs(heights - level) > 2.0 * self._band + 10.0 * self._drift)
        stands = np.abs(heights[:3] - level).max() <= self._band + self._drift / 10.0
        flies = heights.max() - level > min(abs(level) / 4.0, _CLOSE)  # as no hover wanders
        return level if stands and flies and leaves and heights[leaves] > level else None

    def _is_near_launch(self, level: float) -> bool:
        """Whether a sensor reads a level, but for its drift, before the craft climbs."""
        t, heights = self._t, self._heights
        drift = self._drift * (5.0 if level > _LOW else 1.0)  # it then counts from the sea
        near = np.abs(heights - level)[: int(heights.argmax())] <= drift
        waited = np.diff(t[: len(near) + 1])[near].sum() > RESTS_FOR
        from_pad = abs(level - (self._pad() or np.inf)) < drift
        return bool(self._is_measured and (waited or from_pad))

    def _rest(self) -> Rest | None:
        t, heights, log = self._t, self._heights, self._log
        if self._flagged is not None:  # a land detector waits, so the craft is at rest by then
            stop = int(self._rows.searchsorted(self._flagged)) + 1
            after = int(t.searchsorted(t[min(stop, len(t)) - 1] + 2.0))
            rest = final_rest(t[:after], heights[:after], self._noise)
            off = abs(heights[-1] - rest.level) if rest and not rest.creep else 0.0
            if stop >= len(t) - 1 and off > max(2.0 * self._band, _CLOSE / 10.0):
                return None  # the log ends with its flag, so that was a hover on the way down
            return rest if rest and rest.row < stop else None
        if not log.may_hover:
            fall = np.interp(t - _SINKING_FOR, t, heights) - heights
            sunk = np.flatnonzero(fall > _SINKING * _SINKING_FOR + self._band)
            if len(sunk) and sunk[-1] < len(t) - 3:
                start, stop = t.searchsorted(t[sunk[-1]] + np.array([-1.0, 2.0]))
                return Rest(int(start), float(np.median(heights[start:stop])))
        speeds = self._vy
        moved = t[~(np.abs(speeds) < 0.1)].max(initial=t[0])
        rest = final_rest(t, heights, self._noise, still=float(t[-1] - moved))
        row = int(t.searchsorted(moved)) + 1
        if rest is None and 3 <= row <= len(t) - 3 and speeds[row - 3] < -_GENTLE:
            return Rest(row, float(np.median(heights[row:])), brief=True)
        return None if rest and self._sinks_on(rest) else rest

    def _sinks_on(self, rest: Rest) -> bool:
        """Whether vy shows a descent through a rest: a simulation's slow one, or a last drop."""
        speeds, heights = self._vy, self._heights
        slow = (speeds[rest.row :] < rest.creep / 2.0).all() and rest.creep < -_DRIFTS
        last = speeds[~np.isnan(speeds)][-1:]
        drops = (last < -_GENTLE).any() and heights[-1] < rest.level - 2.0 * self._band - _EXACT
        return bool(drops or (slow and not self._is_measured))

    def _check_stay(self, rest: Rest | None = None) -> None:
        """Ask about a stay away from 0 that wanders too far for a rest, or long precedes `rest`."""
        t, heights, log = self._t, self._heights, self._log
        stay = long_stay(t, heights) or long_stay(t, heights, DETECTOR_WAITS)
        if not (stay or np.isnan(vy := self._vy).any()):
            stay = long_stay(t, integral(t, vy), DETECTOR_WAITS)
            stay = stay and stay._replace(level=float(heights[stay.row]))
        if stay is None or self._flagged is not None:
            return
        if rest and (not self._is_measured or t[rest.row] - t[stay.row] < RESTS_FOR):
            return
        aloft = "landed" in log.columns or bool(log.get("throttle", 0.0)[-1] > 0.0)
        if stay.level > 0.0 and not self._is_near_launch(stay.level):
            came = arrival(t, heights, stay, self._noise)
            aloft |= came.brakes or (stay.level < _LOW and not came.last > HARD)
        away = abs(stay.level) > min(BELOW / 2.0, 0.1 * float(np.ptp(heights))) + self._band
        away |= bool(heights[stay.row :].min() > self._band) and not self._back_on_pad()
        if away and (self._is_measured or stay.level - heights[-1] < BELOW):
            since = log.written(int(self._rows[stay.row]))
            cause = f"the craft stays near {number(stay.level, 'm')} from {since} on"
            raise self._question(f"{cause}, which may be the ground", stay.level, aloft)

    def _check_fall(self) -> None:
        """Ask about a craft that goes on through 0, and is still well below it as the log ends."""
        t, heights, end = self._t, self._heights, float(self._heights[-1])
        below = np.flatnonzero(heights > 0.0).max(initial=-1) + 1
        # Video analysis often counts from where the craft was let go.
        released = max(abs(heights[0]), heights.max()) < -0.1 * end
        if not (released or 0 < below < len(t) - 3):
            return
        sunk = -end - self._band > BELOW and t[-1] - t[below] > 0.5
        if self._flagged is not None:  # an estimator may sink on after an impact, but it is down
            said = self._log.columns["t"][self._flagged]
            row = min(int(t.searchsorted(said)), len(t) - 1)
            # A game's flag comes on the very row that ends its fall.
            plunges = heights[row] < min(heights[row - 1], -BELOW) and self._noise.size < _EXACT
            sunk = (sunk and said - t[below] > _DETECTED) or (plunges and not self._log.logger)
            sunk, released = sunk and not released, False
        if released or sunk:
            lowest = float(heights[below:].min())
            cause = f"the craft falls on to {number(lowest, 'm')}, so 0 may not be the ground"
            denied = "landed" in self._log.columns and self._flagged is None
            aloft = denied or self._log.get("clearance")[-1] > _CLOSE
            aloft |= end > lowest + max(self._band, BELOW / 2)
            question = self._question(cause, lowest, aloft)
            # A simulation that begins aloft has its 0 from no take-off, and may have no ground.
            if heights[0] > -end and self._noise.clean and not aloft and self._flagged is None:
                question.answers = question.answers[::-1]
            raise question
