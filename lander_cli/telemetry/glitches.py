"""Leaps in a logged height that no craft makes: sensor spikes, and seams between episodes."""

from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import Flags
from lander_cli.telemetry.noise import Noise

_LONGEST_SPIKE = 5  # different readings; a sensor that sticks at one counts once
_SPIKE_RATIO, _SEAM_RATIO, _END_RATIO = 2.5, 4.0, 8.0  # of a leap to the change beside it
_SEAM_SHARE = 0.2  # of the range of heights
_STANDS = 20  # rows
_NOISE_DEVIATIONS = 7.0
_PULSE, _HOP = 0.5, 2.5  # seconds to each side, and twice the metres of a hop that lasts so long
_HARDEST = 30.0  # m/s²; in a clean log, a leap that needs less is taken for flight


class Glitches(NamedTuple):
    spikes: Flags  # the rows whose readings are wrong
    seams: list[int]  # the first row of each later episode


def find_glitches(t: Floats, heights: Floats, noise: Noise) -> Glitches:
    """Find the glitches in readings without gaps.

    A spike leaps away and soon leaps back, or lies at an end of the log. A seam does not come back.
    """
    spikes = _pulses(t, heights, noise)
    leaps = _Leaps(t, heights, noise)
    done = -1
    for start in np.flatnonzero(leaps.sudden(_SPIKE_RATIO, before=True)).tolist():
        if start > done and (end := leaps.way_back(start)) is not None:
            spikes[leaps.rows[start] : leaps.rows[end]], done = True, end
    sound = np.flatnonzero(~spikes)
    leaps = _Leaps(t[sound], heights[sound], noise)
    first, stop = leaps.sound_span()
    spikes[sound[:first]] = spikes[sound[stop:]] = True
    sound = sound[first:stop]
    return Glitches(spikes, sound[_Leaps(t[sound], heights[sound], noise).seams()].tolist())


def _pulses(t: Floats, heights: Floats, noise: Noise) -> Flags:
    """Return the rows of each pulse in a noisy reading at rest, as a barometer has when handled.

    It goes further than any hop that is so soon over, however many rows it takes.
    """
    if noise.clean or np.median(np.diff(t)) > _PULSE / 4.0:
        return np.zeros(len(t), np.bool_)
    around = [np.interp(t + n * _PULSE, t, heights, np.nan, np.nan) for n in (-2, -1, 1, 2)]
    floor = max(_NOISE_DEVIATIONS * noise.roughness, 2.5 * noise.quantum)
    level = np.mean(around, axis=0)
    peaks = np.flatnonzero((np.ptp(around, axis=0) < floor) & (abs(heights - level) > _HOP + floor))
    if not len(peaks):
        return np.zeros(len(t), np.bool_)
    nearest = peaks[np.rint(np.interp(t, t[peaks], np.arange(len(peaks)))).astype(int)]
    found: Flags = (abs(t - t[nearest]) < _PULSE) & (abs(heights - level[nearest]) > floor / 2.0)
    return found


class _Leaps:
    """The changes of a reading. Repeats are skipped, so that stairs count as a slope."""

    def __init__(self, t: Floats, heights: Floats, noise: Noise) -> None:
        self._t, self._heights, self._noise = t, heights, noise
        self.rows = np.flatnonzero(np.diff(heights)) + 1  # on which each change arrives
        self._changes = heights[self.rows] - heights[self.rows - 1]
        self._sizes, self._steps = np.abs(self._changes), t[self.rows] - t[self.rows - 1]
        self._floor = max(_NOISE_DEVIATIONS * noise.roughness, 2.5 * noise.quantum, 1e-3)
        self._violent = self._sizes > _HARDEST * self._steps**2
        self._ends = self.sudden(_SPIKE_RATIO, before=False)

    def sudden(self, ratio: float, before: bool) -> Flags:
        """Return which changes far exceed the one before them, or the one after."""
        sizes, steps = (np.roll(each, 1 if before else -1) for each in (self._sizes, self._steps))
        sizes[: 1 if before else 0] = sizes[len(sizes) - (not before) :] = 0.0
        usual = sizes * np.maximum(self._steps / np.maximum(steps, 1e-100), 1.0)
        found: Flags = self._sizes > np.maximum(ratio * usual, self._floor)
        return found

    def way_back(self, start: int) -> int | None:
        """Return the change that brings the reading back to its path, if a spike starts here."""
        heights, t, left = self._heights, self._t, self.rows[start] - 1
        for end in range(start + 1, min(start + _LONGEST_SPIKE + 1, len(self.rows))):
            right = self.rows[end]
            away = heights[left + 1 : right]
            low, high = sorted((heights[left], heights[right]))
            distance = np.maximum(low - away, away - high).min()
            beside = self._sizes[
                [start - 1 if start else 0, min(end + 1, len(self.rows) - 1)]
            ].min()
            on_path = high - low <= 3.0 * beside * (right - left) + self._floor + distance / 10.0
            smaller, larger = sorted(self._sizes[[start, end]])
            if (
                not (self._ends[end] and on_path and larger < 4.0 * smaller)
                or distance < self._floor / 2.0
            ):
                continue
            # Between two resting readings, anything long is a flight or another episode's rest.
            lasting = right - left > _LONGEST_SPIKE + 1
            dropout = away.max() <= 0.0 < low
            if lasting and not (end == start + 1 and self._keeps_course(left, right, distance)):
                continue
            inside = left > 0 and right < len(t) - 1
            violent = self._violent[start] and self._violent[end]
            if violent or (inside and (dropout or self._noise.size > 0.0) and not lasting):
                return end
        return None

    def sound_span(self) -> tuple[int, int]:
        """Return the rows that are left without a few wild readings at either end."""
        first, stop, count = 0, len(self._t), len(self.rows)
        if count < 3:
            return first, stop
        opens = np.flatnonzero(self.sudden(_END_RATIO, before=False) & self._violent)
        closes = np.flatnonzero(self.sudden(_END_RATIO, before=True) & self._violent)
        for change in opens[(opens < count - 2) & (self.rows[opens] <= 3)].tolist():
            if self._is_large(change, self._heights[self.rows[change] :]):
                first = int(self.rows[change])
        for change in closes[(closes >= 2) & (self.rows[closes] >= stop - 3)][::-1].tolist():
            if self._is_large(change, self._heights[first : self.rows[change]]):
                stop = int(self.rows[change])
        return first, stop

    def seams(self) -> list[int]:
        if len(self.rows) < 3:
            return []
        sudden = self.sudden(_SEAM_RATIO, before=True) & self.sudden(_SEAM_RATIO, before=False)
        # From the ground, a craft that falls away at once was put there: no need to be violent.
        placed = (self._changes > 0.0) & (np.roll(self._changes, -1) < 0.0)
        placed[-1] = False
        large = self._sizes > _SEAM_SHARE * np.ptp(self._heights)
        found = sudden & large & (self._violent | placed)
        # A receiver that finds its fix again in a climb leaps the way that the craft is going.
        found[1:-1] &= ~(
            (self._changes[:-2] > 0.0) & (self._changes[1:-1] > 0.0) & (self._changes[2:] > 0.0)
        )
        found[0] &= bool(self._violent[0])
        seams: list[int] = self.rows[found].tolist()
        # A craft that has only stood so far has no episode behind it.
        if seams and seams[0] > _STANDS:
            before, reach = self._heights[: seams[0]], np.ptp(self._heights)
            if np.ptp(before) < 0.1 * reach and abs(np.median(before) - before[0]) < 0.01 * reach:
                return seams[1:]
        return seams

    def _is_large(self, change: int, others: Floats) -> bool:
        return len(others) > 2 and bool(self._sizes[change] > 0.02 * np.ptp(others))

    def _keeps_course(self, left: int, right: int, distance: float) -> bool:
        """Whether the path resumes where its speed would have taken it, after a stuck reading."""
        t, heights, earlier = self._t, self._heights, max(0, 2 * left - right)
        if earlier == left:
            return False
        speed = (heights[left] - heights[earlier]) / (t[left] - t[earlier])
        return bool(
            abs(heights[left] + speed * (t[right] - t[left]) - heights[right]) < distance / 4
        )
