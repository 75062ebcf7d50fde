"""Generates lunar ground from a seed: rolling hills, a few craters, and one level pad."""

from math import ceil, inf
from typing import Any

import numpy as np

from lander_cli.numerics.jit import (
    Entry,
    Floats,
    Integers,
    floor,
    inlined,
    kernel,
    prefer_wide_vectors,
)
from lander_cli.numerics.random import Stream, coded_stream, purpose_code, uniform
from lander_cli.numerics.scalars import clamp, greater
from lander_cli.world.ground import Grounds, ground_table, grounds_through

_KNOT_GAP = 32.0  # metres between the hills' knots, on average
_SMOOTHING = 1.6  # metres; corners are rounded over about twice this
_PER_METRE = 10_000.0  # values are kept to 0.1 mm, which halves their size in a flight file
_PAD, _HILLS, _CRATERS, _RUBBLE = map(purpose_code, ("pad", "hills", "craters", "rubble"))
_POINTS_A_STEP = 4  # making this many takes about as long as one step of a flight


def moonscapes(
    seeds: Integers, width: float, roughness: Floats, spacing: float, pad_widths: Floats
) -> tuple[Grounds, Floats]:
    """Return a ground for each seed, roughness and pad's width; and each pad's left end."""
    grid = _rounded(np.arange(max(ceil(width / spacing - 0.01), 0)) * spacing)
    count, room = len(seeds), len(grid) + 6  # with the pad's ends, the terrain's, and the aprons'
    table, starts, lefts = (
        ground_table(count * room),
        np.zeros(count + 1, np.int64),
        np.empty(count),
    )
    _generate.expect(count * room / _POINTS_A_STEP)
    shape = seeds, width, roughness, spacing, pad_widths, grid
    _generate(*shape, table[0], table[1], starts, lefts, np.empty(5 * room))
    return grounds_through(table[:, : starts[-1]], starts), lefts


@Entry
def _generate(
    seeds: Integers,
    width: float,
    roughness: Floats,
    spacing: float,
    pad_widths: Floats,
    grid: Floats,
    xs: Floats,
    ys: Floats,
    starts: Integers,
    lefts: Floats,
    scratch: Floats,
) -> None:
    prefer_wide_vectors()
    for case in range(len(seeds)):
        height = roughness[case]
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
            own_ys[at] = clamp(_rounded(y * height), 0.0, height)
        starts[case + 1], lefts[case] = first + count + 1, left


@kernel
def _place_points(
    xs: Floats, marks: tuple[float, float, float, float], spacing: float, grid: Floats
) -> int:
    """Merge an even grid with the ends of the terrain and of the pad. Return the count."""
    count, point, last, near = 0, 0, -1.0, spacing / 100
    _, left, right, _ = marks
    for mark in (*marks, inf):
        end = _first_from(grid, point, mark)
        # Only the points at the two ends of a stretch can be too near to a mark.
        while point < end and not (
            grid[point] > last and _is_apart(grid[point], left, right, near)
        ):
            point += 1
        stop = end
        while stop > point and not _is_apart(grid[stop - 1], left, right, near):
            stop -= 1
        _copy(grid[point:stop], xs[count:])
        count, point = count + stop - point, end
        last = xs[count - 1] if count else last
        if last < mark < inf:
            last = xs[count] = mark
            count += 1
    return count


@inlined
def _is_apart(x: float, left: float, right: float, near: float) -> bool:
    return abs(x - left) > near and abs(x - right) > near


@inlined
def _first_from(xs: Floats, start: int, x: float) -> int:
    """Return the first index from `start` whose point is not left of x. They are nearly even."""
    if start >= len(xs) or xs[start] >= x:
        return start
    if xs[len(xs) - 1] < x:
        return len(xs)
    at = start + int((x - xs[start]) / (xs[len(xs) - 1] - xs[start]) * (len(xs) - 1 - start))
    while xs[at] >= x:
        at -= 1
    while xs[at] < x:
        at += 1
    return at


@inlined
def _copy(source: Floats, target: Floats) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@kernel
def _raise_hills(
    xs: Floats, ys: Floats, seed: int, gap: float, spacing: float, scratch: Floats
) -> None:
    prefer_wide_vectors()
    count = len(xs)
    craters, rubble, draws = scratch[:count], scratch[count : 2 * count], scratch[2 * count :]
    _knots(xs, ys, gap, coded_stream(seed, _HILLS), draws)
    for at in range(count):
        ys[at] = 0.14 + 0.78 * ys[at]
    _smooth(ys, spacing, scratch)
    _craters(xs, craters, gap, coded_stream(seed, _CRATERS))
    _knots(xs, rubble, gap / 9.0, coded_stream(seed, _RUBBLE), draws)
    for at in range(count):
        ys[at] += craters[at] + 0.035 * (rubble[at] - 0.5)
    _smooth(ys, greater(spacing, _SMOOTHING / 2.0), scratch)


@kernel
def _knots(xs: Floats, ys: Floats, gap: float, key: Stream, draws: Floats) -> None:
    """Set random heights in [0, 1) at unevenly spaced knots, joined by straight lines."""
    prefer_wide_vectors()
    for at in range(2 * (int(xs[len(xs) - 1] / gap) + 4)):
        draws[at] = uniform(key, at, 0)
    knot, start, high_x = 0, 0, (-1.0 + 0.6 * (draws[0] - 0.5)) * gap
    while start < len(xs):
        low_x, low_y, knot = high_x, draws[2 * knot + 1], knot + 1
        high_x, high_y = (knot - 1.0 + 0.6 * (draws[2 * knot] - 0.5)) * gap, draws[2 * knot + 1]
        stop = _first_from(xs, start, high_x)
        between, heights, start = xs[start:stop], ys[start:stop], stop
        for at in range(len(between)):
            heights[at] = low_y + (high_y - low_y) * ((between[at] - low_x) / (high_x - low_x))


@kernel
def _craters(xs: Floats, ys: Floats, gap: float, key: Stream) -> None:
    """Set one crater with a raised rim in each stretch of `gap` metres. Most are small."""
    prefer_wide_vectors()
    start = 0
    while start < len(xs):
        cell = int(xs[start] / gap)
        size, place = uniform(key, 2 * cell, 0), uniform(key, 2 * cell + 1, 0)
        radius = gap * (0.06 + 0.22 * size * size)
        centre = cell * gap + 1.7 * radius + place * (gap - 3.4 * radius)
        depth = 0.42 * radius / gap
        stop = _first_from(xs, start, (cell + 0.999999) * gap)
        while stop < len(xs) and int(xs[stop] / gap) == cell:
            stop += 1
        between, heights, start = xs[start:stop], ys[start:stop], stop
        for at in range(len(between)):
            distance = abs(between[at] - centre) / radius
            if distance < 1.0:
                heights[at] = (1.4 * distance * distance - 1.0) * depth
            else:
                skirt = (1.7 - distance) / 0.7 if distance < 1.7 else 0.0
                heights[at] = 0.4 * skirt * skirt * depth


@kernel
def _smooth(ys: Floats, spacing: float, before: Floats) -> None:
    """Average each point with neighbours 1, 2, 4... points away, up to `_SMOOTHING` metres.

    `before` is room for a copy, in which the first and the last height go on beyond the ends.
    """
    prefer_wide_vectors()
    reach, count = 1, len(ys)
    while reach == 1 or reach * spacing <= _SMOOTHING:
        far = reach if reach < count else count
        own, later = before[far:], before[2 * far :]
        _copy(ys, own)
        for at in range(far):
            before[at], own[count + at] = ys[0], ys[count - 1]
        for at in range(count):
            ys[at] = (before[at] + later[at] + 2.0 * own[at]) / 4.0
        reach *= 2


@inlined
def _rounded(value: Any) -> Any:
    return floor(value * _PER_METRE + 0.5) / _PER_METRE
