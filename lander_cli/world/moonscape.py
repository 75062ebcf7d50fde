"""Generates lunar ground from a seed: rolling hills, a few craters, and one level pad."""

from math import ceil, inf

import numpy as np

from lander_cli.numerics.jit import Entry, Floats, Integers, floor, inlined, kernel
from lander_cli.numerics.random import Stream, coded_stream, purpose_code, uniform
from lander_cli.numerics.scalars import clamp, greater
from lander_cli.world.ground import Grounds, grounds_through

_KNOT_GAP = 32.0  # metres between the hills' knots, on average
_SMOOTHING = 1.6  # metres; corners are rounded over about twice this
_PER_METRE = 10_000.0  # values are kept to 0.1 mm, which halves their size in a flight file
_PAD, _HILLS, _CRATERS, _RUBBLE = map(purpose_code, ("pad", "hills", "craters", "rubble"))
_POINTS_A_STEP = 4  # making this many takes about as long as one step of a flight


def moonscapes(
    seeds: Integers, width: float, roughness: Floats, spacing: float, pad_widths: Floats
) -> tuple[Grounds, Floats]:
    """Return a ground for each seed, roughness and pad's width; and each pad's left end."""
    grid = max(ceil(width / spacing - 0.01), 0)
    count, room = len(seeds), grid + 6  # with the pad's ends, the terrain's, and the aprons'
    xs, ys = np.empty((2, count * room))
    starts, lefts = np.zeros(count + 1, np.int64), np.empty(count)
    _generate.expect(count * grid // _POINTS_A_STEP)
    shape = seeds, width, roughness, spacing, pad_widths, grid
    _generate(*shape, xs, ys, starts, lefts, np.empty(2 * room))
    return grounds_through(xs[: starts[-1]], ys[: starts[-1]], starts), lefts


@Entry
def _generate(
    seeds: Integers,
    width: float,
    roughness: Floats,
    spacing: float,
    pad_widths: Floats,
    grid: int,
    xs: Floats,
    ys: Floats,
    starts: Integers,
    lefts: Floats,
    scratch: Floats,
) -> None:
    for case in range(len(seeds)):
        seed, first, room = seeds[case], starts[case] + 1, width - pad_widths[case]
        key = coded_stream(seed, _PAD)
        left = floor(room * (0.5 + 0.1 * (uniform(key, 0, 0) - 0.5)) + 0.5) if room > 2.0 else 0.0
        right, level = left + pad_widths[case], 0.15 + 0.3 * uniform(key, 1, 0)
        count = _place_points(xs[first:], (0.0, left, right, width), spacing, grid)
        own_xs, own_ys = xs[first : first + count], ys[first : first + count]
        gap = greater(_KNOT_GAP, 8.0 * spacing)
        _raise_hills(own_xs, own_ys, seed, gap, spacing, scratch)
        for at in range(count):  # heights have been shares of `roughness` until here
            away = clamp(greater(left - own_xs[at], own_xs[at] - right) / (0.6 * gap), 0.0, 1.0)
            y = level + (own_ys[at] - level) * (away * away * (3.0 - 2.0 * away))
            own_ys[at] = clamp(_rounded(y * roughness[case]), 0.0, roughness[case])
        starts[case + 1], lefts[case] = first + count + 1, left


@kernel
def _place_points(
    xs: Floats, marks: tuple[float, float, float, float], spacing: float, grid: int
) -> int:
    """Merge an even grid with the ends of the terrain and of the pad. Return the count."""
    count, mark, last, near = 0, 0, -1.0, spacing / 100
    _, left, right, _ = marks
    for point in range(grid + 1):
        x = _rounded(point * spacing) if point < grid else inf
        while mark < len(marks) and marks[mark] <= x:
            if marks[mark] > last:
                last = xs[count] = marks[mark]
                count += 1
            mark += 1
        if last < x < inf and abs(x - left) > near and abs(x - right) > near:
            last = xs[count] = x
            count += 1
    return count


@kernel
def _raise_hills(
    xs: Floats, ys: Floats, seed: int, gap: float, spacing: float, scratch: Floats
) -> None:
    count = len(xs)
    craters, rubble = scratch[:count], scratch[count : 2 * count]
    _knots(xs, ys, gap, coded_stream(seed, _HILLS))
    for at in range(count):
        ys[at] = 0.14 + 0.78 * ys[at]
    _smooth(ys, spacing, craters)
    _craters(xs, craters, gap, coded_stream(seed, _CRATERS))
    _knots(xs, rubble, gap / 9.0, coded_stream(seed, _RUBBLE))
    for at in range(count):
        ys[at] += craters[at] + 0.035 * (rubble[at] - 0.5)
    _smooth(ys, greater(spacing, _SMOOTHING / 2.0), craters)


@kernel
def _knots(xs: Floats, ys: Floats, gap: float, key: Stream) -> None:
    """Set random heights in [0, 1) at unevenly spaced knots, joined by straight lines."""
    knot, low_x, low_y, high_x, high_y = 0, -inf, 0.0, -inf, 0.0
    for at in range(len(xs)):
        while high_x <= xs[at]:
            low_x, low_y = high_x, high_y
            high_x = (knot - 1.0 + 0.6 * (uniform(key, 2 * knot, 0) - 0.5)) * gap
            high_y, knot = uniform(key, 2 * knot + 1, 0), knot + 1
        ys[at] = low_y + (high_y - low_y) * ((xs[at] - low_x) / (high_x - low_x))


@kernel
def _craters(xs: Floats, ys: Floats, gap: float, key: Stream) -> None:
    """Set one crater with a raised rim in each stretch of `gap` metres. Most are small."""
    cell, radius, centre, depth = -1, 1.0, 0.0, 0.0
    for at in range(len(xs)):
        if int(xs[at] / gap) != cell:
            cell = int(xs[at] / gap)
            size, place = uniform(key, 2 * cell, 0), uniform(key, 2 * cell + 1, 0)
            radius = gap * (0.06 + 0.22 * size * size)
            centre = cell * gap + 1.7 * radius + place * (gap - 3.4 * radius)
            depth = 0.42 * radius / gap
        distance = abs(xs[at] - centre) / radius
        if distance < 1.0:
            ys[at] = (1.4 * distance * distance - 1.0) * depth
        else:
            skirt = (1.7 - distance) / 0.7 if distance < 1.7 else 0.0
            ys[at] = 0.4 * skirt * skirt * depth


@kernel
def _smooth(ys: Floats, spacing: float, before: Floats) -> None:
    """Average each point with neighbours 1, 2, 4... points away, up to `_SMOOTHING` metres."""
    reach, last = 1, len(ys) - 1
    while reach == 1 or reach * spacing <= _SMOOTHING:
        for at in range(len(ys)):
            before[at] = ys[at]
        for at in range(len(ys)):
            left, right = at - reach if at > reach else 0, at + reach if at + reach < last else last
            ys[at] = (before[left] + before[right] + 2.0 * before[at]) / 4.0
        reach *= 2


@inlined
def _rounded(value: float) -> float:
    return floor(value * _PER_METRE + 0.5) / _PER_METRE
