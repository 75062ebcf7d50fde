"""What a logged height reads on the ground where the craft comes down. That need not be 0.

A log that ends level may end on the ground or in a hover. Its land detector decides, or else its
range finder, its engine, the way in which it stopped, or the level from which it took off.
"""

import numpy as np

from lander_cli.tables.arrays import first
from lander_cli.telemetry.bounces import Bounce, bounces
from lander_cli.telemetry.bounds import COARSE_STEP
from lander_cli.telemetry.descents import BELOW, NEAR
from lander_cli.telemetry.drift import RESTS_FOR, ZEROED, across, long_stay
from lander_cli.telemetry.evidence import same_shape
from lander_cli.telemetry.flags import DETECTOR_WAITS, said_down
from lander_cli.telemetry.levels import (
    CLOSE,
    DRIFTS,
    EXACT,
    GENTLE,
    SINKING,
    Ground,
    Levels,
    offset_to,
)
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.logged_impact import last_stop, logged_impact
from lander_cli.telemetry.range_finder import ranged_ground
from lander_cli.telemetry.rest import Rest, arrival
from lander_cli.telemetry.series import integral
from lander_cli.telemetry.stops import HARD, cushioned_stop, stops_in_speed
from lander_cli.text import number

_DETECTED = 1.2  # seconds, by which a land detector has seldom not spoken
_MEAN_BRAKING = 8.0  # m/s², on average, beyond an engine's
_LOW = 50.0  # m; a level below this is more likely a hover than a pad above the sea
_CHECKED = 4.0  # seconds, for which an opening parachute may check a fall
_FLIES, _LAST_ROWS = 35.0, 5  # m/s sideways at the end, beyond a drive home from the landing
_SWINGS_FOR = 0.25  # seconds, over which the speed of a swing is taken
_STANDS = 0.003  # m, within which motion capture sees a craft at rest
_FROM_PAD = "it took off from about there"


def find_ground(log: Log, name: str) -> Ground:
    """Find the ground in the column `name`. Raises a `Question` if it is in doubt."""
    return _Search(log, name).ground() if len(log.known(name)) > 3 else Ground(None)


class _Search(Levels):
    def ground(self) -> Ground:
        found = self._by_end()
        if found.readings is None and (rest := self._back_on_pad()):
            return self.at(rest, f"{_FROM_PAD}, and comes back to rest there")
        return found

    def _back_on_pad(self) -> Rest | None:
        """Return a rest on a pad above 0, after which the craft flies again or is carried off."""
        t, heights, pad, near = self.t, self.heights, self.pad(), self.band + self.drift
        if pad is None or heights.min() <= self.band or "landed" in self.log.columns:
            return None
        on_pad = np.abs(heights - pad) <= min(near, self.band + CLOSE / 5.0)
        stays = np.flatnonzero(np.diff(on_pad, prepend=False, append=False)).reshape(-1, 2)
        left = first(heights > pad + 4.0 * near) or len(t)
        for start, stop in stays[stays[:, 0] > left].tolist():
            if t[stop - 1] - t[start] >= DETECTOR_WAITS and stop - start > 3:
                return Rest(start, float(np.median(heights[start:stop])))
        return None

    def _by_end(self) -> Ground:
        heights, band, pad = self.heights, self.band, self.pad()
        if not self.log.may_hover and np.median(across(self.log)[-_LAST_ROWS:]) > _FLIES:
            return Ground(None)  # it is still in the aeroplane, or in a glide
        if ranged := ranged_ground(self):
            return ranged
        if (rest := self.rest()) is None:
            back = pad and abs(heights[-1] - pad) <= band + self.drift < abs(pad)
            if pad and back and not self._flew_below(pad):
                return self.at(Rest(0, pad), _FROM_PAD)
            if self.flagged is not None and heights.max() < 0.0:  # as a screen's y is
                level = float(np.interp(self.log.columns["t"][self.flagged], self.t, heights))
                return self.at(Rest(0, level), "the log says that it is down")
            self._check_stay()
            self._check_fall()
            return Ground(None)
        # An estimator that sinks through the ground settles too slowly to show where that is.
        overshoot = rest.overshoot if rest.overshoot > rest.level else 0.0
        ends_at_zero = abs(heights[-1]) < 1e-6  # as a simulator's slowest descent does
        if abs(rest.level) <= max(NEAR * self.noise.size, 2.0 * overshoot, 1e-6) or ends_at_zero:
            self._check_fall()
            return Ground(None)
        # It may swing into that, but more slowly than it would come down onto a ledge.
        sunk = (heights - np.interp(self.t + _SWINGS_FOR, self.t, heights)).max() - 2.0 * band
        slowly = sunk < GENTLE / 2.0 * _SWINGS_FOR
        swing = 2.0 * band + min(0.1 * float(np.ptp(heights)), CLOSE / 2.0) * slowly
        if heights.max() < rest.level + swing and self.flagged is None and pad is not None:
            return Ground(None)  # it climbs to a cruise, and never comes down
        if self._plunges_to(rest.level):
            return Ground(None, f"{self.name} sinks in to {number(rest.level, 'm')} on impact")
        return self._weighed(rest, pad)

    def _plunges_to(self, level: float) -> bool:
        """Whether the craft passes 0 too fast to brake by a level below, yet eases into that."""
        t, heights = self.t, self.heights
        row = int(np.flatnonzero(heights > 0.0).max(initial=0))
        if not (-ZEROED < level < -2.0 * self.band and 0 < row < len(t) - 2):
            return False
        speed = (heights[row - 1] - heights[row] - self.band) / (t[row] - t[row - 1])
        settled = first(heights[row:] < 0.9 * level) or 0
        slowly = speed * (t[row + settled] - t[row + 1]) > -1.5 * level
        return bool(slowly and speed**2 > -2.0 * _MEAN_BRAKING * level)

    def _weighed(self, rest: Rest, pad: float | None) -> Ground:
        log, level, above_pad = self.log, rest.level, rest.level - (pad or 0.0)
        throttle = log.get("throttle", 0.0)
        came = arrival(self.t, self.heights, rest, self.noise)
        if came.brakes and (speed := self._cut_short(rest)):
            came = came._replace(final=speed)
        stop = last_stop(self.t, self.vy, self.heights) if came.brakes else None
        if stop and abs(self.heights[stop.row + 1] - level) < BELOW:
            speed = min(-stop.speed, HARD)  # so that the heights' braking leaves it a question
            came = came._replace(last=speed, earlier=speed, final=speed)
        falls, lasts = self._bounces_on(rest), self.t[-1] - self.t[rest.row]
        launch = self.heights[: int(self.heights.argmax()) + 1].min()
        since = log.written(int(self.rows[rest.row]))
        stays = f"the craft stays at {number(level, 'm')} from {since} on"
        if lasts < _CHECKED and level > max(launch, 0.0) + _LOW and self.flagged is None:
            self._check_stay(rest)
            cause = f"{stays}, far above its launch, and too briefly to rule out a parachute's jolt"
            raise self.question(cause, level, True)
        at_top = level - launch > max(_LOW, 0.8 * np.ptp(self.heights)) and not came.eases
        if at_top and self.flagged is None:  # an estimator may freeze or swing at an apogee
            raise self.question(f"{stays}, near the top of its flight", level, True)
        impacts = [each for each in falls if each.sure and each.speed > HARD]
        is_down = {
            "the log says that it is down": self.flagged is not None,
            "it rests there with its engine off": throttle.any()
            and not throttle[self.rows[rest.row] + 1 :].any(),
            "it rests there": not log.may_hover,
            "no craft hovers so low": "landed" not in log.columns
            and abs(level) < min(CLOSE / 10.0, self.drift),
            "it springs back to there": self._springs_back(level),
            "it bounces there": "landed" not in log.columns
            and any(self._rises_after(each.t) for each in impacts),
        }
        guesses = {
            "it stops dead there": came.is_hard or self._is_jolted(rest),
            _FROM_PAD: pad is not None
            and abs(above_pad) <= max(self.band, min(0.1, 10.0 * self.drift)),
            "it rests there, within an altimeter's drift": abs(above_pad) <= min(self.drift, CLOSE)
            and not came.eases,
            "it rests there, below 0": level < 0.0 and (above_pad > -self.drift or not came.eases),
        }
        brief = lasts < DETECTOR_WAITS
        # Below where it set out, a craft is more likely on lower ground, with a drifting altimeter.
        climbed = self.heights.max() - launch > 0.2 * np.ptp(self.heights)
        lowest = max(launch, 0.0) if climbed else 0.0
        is_back, stands = self._is_near_launch(level), self._stands(rest)
        is_up = {
            "its flag shows no landing": "landed" in log.columns and not brief,
            "it eases into that": came.eases
            and level > lowest
            and not (falls or is_back or stands),
            "it was on the ground before": rest.overshoot > level - self.band > 0.0,
        }
        if reason := next((reason for reason, holds in is_down.items() if holds), None):
            return self.at(rest, reason)
        if came.last < DRIFTS or came.eases:
            self._check_stay(rest)
        if self._is_frozen(rest):
            raise self.question(f"{stays} without its noise, as if the link was lost", level, True)
        # Between coarse rows nothing shows the stop, but a 0 that is near is likely the ground.
        near = _LOW if pad is not None else max(_LOW, float(np.ptp(self.heights)))
        hovers = came.brakes or (came.is_hidden and 3.0 * self.drift < level < near)
        hovers &= pad is not None or level < _LOW or came.eases or lasts < RESTS_FOR
        hovers |= bool(throttle[-1] > 0.5 * np.median(throttle) > 0.0)
        below_launch = climbed and level < launch - CLOSE and (level > _LOW or not came.eases)
        dip = level - self.heights[int(self.heights.argmax()) :].min() - self.band
        # A controller swings through its set point.
        hovers |= self.noise.size < EXACT * 1.5 and _LOW > level > 2.0 * dip > CLOSE
        hovers |= pad is not None and CLOSE < above_pad < _LOW and not came.final > 0.7 * GENTLE
        hovers |= self._bobs()
        hovers |= float(np.ptp(self.heights)) < min(level / 4.0, CLOSE)  # it never came down
        hovers &= not (falls or stands or -ZEROED < above_pad < 0.0 or below_launch)
        hovers = hovers and not cushioned_stop(self.t, self.heights, self.vy)
        # A sensor that begins and ends on one level most likely counts from the sea.
        is_back |= guesses[_FROM_PAD] and (level > _LOW or not self.noise.clean)
        aloft = hovers and not is_back
        flagged_up = "landed" in log.columns and pad is not None and above_pad > CLOSE
        aloft |= flagged_up and not (came.is_hard or falls)
        # A hop onto a ledge comes down onto it, and is low.
        cruises = level > min(self.heights.max() - CLOSE / 5.0, _LOW)
        aloft |= cruises and level > self.heights[0] + max(CLOSE, 0.5 * float(np.ptp(self.heights)))
        aloft &= level > 0.0 or came.step < COARSE_STEP  # below 0, the braking must have been seen
        if reason := next((reason for reason, holds in guesses.items() if holds), None):
            flew_lower = self._flew_below(level)
            unsure = hovers or ((rest.brief or flew_lower) and not came.is_hard)
            aloft |= bool(flew_lower and reason == _FROM_PAD)
            if unsure and abs(level) > max(CLOSE, self.drift) and "landed" not in log.columns:
                raise self.question(f"{stays}; {reason}, but that may be a hover", level, aloft)
            if "landed" not in log.columns or said_down(log)[-1]:
                return self.at(rest, reason)
            # The flag may be late, and a wreck or a craft that stays armed may never raise it.
            if brief or abs(level) < CLOSE / 5.0 or (came.is_hard and not throttle[-1] > 0.0):
                raise self.question(
                    f"{stays}; {reason}, but the log does not say that it is down", level
                )
        if reason := next((reason for reason, holds in is_up.items() if holds), None):
            option = f"--offset {self.key}={offset_to(level):.3f}"
            return Ground(None, f"{stays}: a hover, since {reason} ({option} lands it)", True)
        raise self.question(
            f"{stays}, and nothing shows whether that is the ground or a hover", level, aloft
        )

    def _flew_below(self, level: float) -> bool:
        return bool(self.heights.min() < level - 0.3 * np.ptp(self.heights))

    def _stands(self, rest: Rest) -> bool:
        """Whether the readings jitter as a sensor's do, yet hold stiller than any craft hovers."""
        heights = self.heights[(rest.row + len(self.t)) // 2 :]
        changes = np.diff(heights)
        turns = changes[1:] * changes[:-1] < 0.0
        return bool(len(turns) > 10 and turns.mean() > 0.3 and np.ptp(heights) < _STANDS)

    def _bobs(self) -> bool:
        """Whether the height keeps rising and falling as vy says. The ground would hold it."""
        rows = self.t > self.t[-1] - RESTS_FOR / 2.0
        t, heights, vy = self.t[rows], self.heights[rows], self.vy[rows]
        swings = min(vy.max(), -vy.min()) > DRIFTS * 2.0 and np.ptp(heights) > DRIFTS
        return bool(swings and same_shape(heights, integral(t, vy), 0.9))

    def _cut_short(self, rest: Rest) -> float:
        """Return a logged speed that lasts until the rest, though noisy heights ease into it."""
        t, vy = self.t, self.vy
        impact = logged_impact(t, vy, self.heights - rest.level, t[rest.row], self.band)
        if impact is None:
            return 0.0
        steady = min(impact.speed, vy[max(impact.row - 1, 0)]) < 0.7 * np.interp(
            t[impact.row] - 0.5, t, vy
        )
        return -impact.speed * bool(steady or impact.speed + impact.uncertainty < -GENTLE)

    def _bounces_on(self, rest: Rest) -> list[Bounce]:
        """Return the falls that end at the level of a rest, with nothing lower after them."""
        t, above = self.t, self.heights - rest.level
        slack = max(2.0 * self.band, CLOSE / 2.0)
        lowest = np.minimum.accumulate(above[::-1])[::-1]
        return [
            each
            for each in bounces(t, above, self.noise, self.vy)
            if each.speed > GENTLE and lowest[t.searchsorted(each.t)] > -slack
        ]

    def _springs_back(self, level: float) -> bool:
        """Whether the last descent goes through a level, and is turned round as no engine could."""
        t, above = self.t, self.heights - level
        start = int(np.flatnonzero(above > BELOW).max(initial=0))
        if (row := first(above[start:] < 0.0)) is None or not (row := start + row) > 1:
            return False
        speed = (above[row - 2] - above[row - 1]) / (t[row - 1] - t[row - 2])
        speed -= self.band / (t[row - 1] - t[row - 2])
        depth = -float(above[row:].min())
        return bool(speed > SINKING and 2.0 * self.band < depth < speed**2 / (2.0 * _MEAN_BRAKING))

    def _rises_after(self, instant: float) -> bool:
        after = self.heights[self.t.searchsorted(instant, "right") :]
        return bool((after - np.minimum.accumulate(after)).max() > 2.0 * self.band)

    def _is_frozen(self, rest: Rest) -> bool:
        """Whether a noisy height repeats one value, while the logged speed still shows a fall."""
        rows = self.rows[(rest.row + len(self.t)) // 2 :]
        vy = self.log.get("vy", 0.0)[rows]
        still = not np.ptp(self.log.columns[self.name][rows])
        return bool(still and not self.noise.clean and (vy < -SINKING).all())

    def _is_jolted(self, rest: Rest) -> bool:
        """Whether the logged speed shows a hard impact at the level of a rest, just before it."""
        t, log = self.log.columns["t"], self.log
        return any(
            stop.speed > HARD
            and abs(stop.level - rest.level) < CLOSE
            and abs(t[stop.row] - self.t[rest.row]) < DETECTOR_WAITS
            for stop in stops_in_speed(t, log.columns[self.name], log.get("vy"))
        )

    def _is_near_launch(self, level: float) -> bool:
        """Whether a sensor reads a level, but for its drift, before the craft climbs."""
        t, heights = self.t, self.heights
        drift = self.drift * (5.0 if level > _LOW else 1.0)  # it then counts from the sea
        near = np.abs(heights - level)[: int(heights.argmax())] <= drift
        waited = np.diff(t[: len(near) + 1])[near].sum() > RESTS_FOR
        from_pad = abs(level - (self.pad() or np.inf)) < drift
        return bool(self.is_measured and (waited or from_pad))

    def _check_stay(self, rest: Rest | None = None) -> None:
        """Ask about a stay away from 0 that wanders too far for a rest, or long precedes `rest`."""
        t, heights, log = self.t, self.heights, self.log
        stay = long_stay(t, heights) or long_stay(t, heights, DETECTOR_WAITS)
        if not (stay or np.isnan(vy := self.vy).any()):
            stay = long_stay(t, integral(t, vy), DETECTOR_WAITS)
            stay = stay and stay._replace(level=float(heights[stay.row]))
        if stay is None or self.flagged is not None or self.sinks_evenly(stay.row):
            return
        if rest and (not self.is_measured or t[rest.row] - t[stay.row] < RESTS_FOR):
            return
        aloft = "landed" in log.columns or bool(log.get("throttle", 0.0)[-1] > 0.0)
        if stay.level > 0.0 and not self._is_near_launch(stay.level):
            came = arrival(t, heights, stay, self.noise)
            aloft |= came.brakes or (stay.level < _LOW and not came.last > HARD)
        away = abs(stay.level) > min(BELOW / 2.0, 0.1 * float(np.ptp(heights))) + self.band
        away |= bool(heights[stay.row :].min() > self.band) and not self._back_on_pad()
        if away and (self.is_measured or stay.level - heights[-1] < BELOW):
            since = log.written(int(self.rows[stay.row]))
            cause = f"the craft stays near {number(stay.level, 'm')} from {since} on"
            raise self.question(f"{cause}, which may be the ground", stay.level, aloft)

    def _check_fall(self) -> None:
        """Ask about a craft that goes on through 0, and is still well below it as the log ends."""
        t, heights, end = self.t, self.heights, float(self.heights[-1])
        below = np.flatnonzero(heights > 0.0).max(initial=-1) + 1
        # Video analysis often counts from where the craft was let go.
        released = max(abs(heights[0]), heights.max()) < -0.1 * end
        if not (released or 0 < below < len(t) - 3):
            return
        sunk = -end - self.band > BELOW and t[-1] - t[below] > 0.5
        if self.flagged is not None:  # an estimator may sink on after an impact, but it is down
            said = self.log.columns["t"][self.flagged]
            row = min(int(t.searchsorted(said)), len(t) - 1)
            # A game's flag comes on the very row that ends its fall.
            plunges = heights[row] < min(heights[row - 1], -BELOW) and self.noise.size < EXACT
            sunk = (sunk and said - t[below] > _DETECTED) or (plunges and not self.log.logger)
            sunk, released = sunk and not released, False
        if released or sunk:
            lowest = float(heights[below:].min())
            cause = f"the craft falls on to {number(lowest, 'm')}, so 0 may not be the ground"
            denied = "landed" in self.log.columns and self.flagged is None
            aloft = denied or self.log.get("clearance")[-1] > CLOSE
            aloft |= end > lowest + max(self.band, BELOW / 2)
            question = self.question(cause, lowest, aloft)
            # A simulation that begins aloft has its 0 from no take-off, and may have no ground.
            if heights[0] > -end / 2.0 and self.noise.clean and not aloft and self.flagged is None:
                question.answers = question.answers[::-1]
            raise question
