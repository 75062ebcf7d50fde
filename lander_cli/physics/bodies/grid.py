"""The spatial index of the bodies: hashed grids, each with cells twice as wide as the one before.

A circle lives in the finest grid whose cells are as wide as it is, and looks for neighbours there
and in the coarser ones. So mixed sizes never crowd a cell, and empty space costs nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lander_cli.errors import LanderError
from lander_cli.numerics.jit import Entry, Floats, Integers, floor, inlined, kernel
from lander_cli.numerics.scalars import greater, lesser
from lander_cli.physics.bodies.state import INDEX, Links, Slots, empty_links

_LEVELS = 62
_ALIKE = 1.8  # circles up to this many times the smallest share the finest grid
_FIT = 2.001  # the least width of a cell in radii, with room for rounding
_COLUMN, _LINE, _LEVEL = range(3)


class Grid(NamedTuple):
    circles: Floats  # x, y and radius, by slot
    cells: Integers  # column, line and level, by slot
    starts: NDArray[np.int32]  # where each bucket begins in the two arrays below
    ordered: Floats  # the circles again, by bucket
    owners: Integers  # their slots, and the line and level of their cells
    widths: Floats  # of each level's cells


def empty_grid(slots: int) -> Grid:
    buckets = 1 << max(2 * slots, 4).bit_length()
    return Grid(
        np.zeros((slots, 3)),
        np.zeros((slots, 3), np.int64),
        np.zeros(buckets + 3, np.int32),
        np.zeros((slots, 3)),
        np.zeros((slots, 2), np.int64),
        np.zeros(_LEVELS),
    )


def most_links(bodies: int) -> int:
    """Return the most pairs that a scene may have.

    A pile on one spot has the square of its count.
    """
    return 2_000_000 + 24 * bodies


def overlapping(x: Floats, y: Floats, radius: Floats) -> tuple[Slots, Grid]:
    """Return each pair of these circles that touch, as rows of two indexes, and the grid that
    found it.
    """
    count, room = len(x), 4 * len(x) + 1
    grid = empty_grid(count + 1)
    _find_pairs.expect(2 * count)
    grid.circles[:count] = np.column_stack((x, y, radius))
    while True:
        links = empty_links(count, room)
        found = _find_pairs(grid, 0, count, links)
        if found <= room:
            return links.ends[:found], grid
        if (room := found) > (most := most_links(count)):
            raise LanderError(f"over {most:,} pairs overlap", "the bodies", "Spread them out.")


def cells_of(grid: Grid, count: int) -> tuple[Floats, Floats, Floats]:
    """Return the left, bottom and width of each cell that holds a circle."""
    column, line, level = np.unique(grid.cells[:count], axis=0).T
    return column * grid.widths[level], line * grid.widths[level], grid.widths[level]


@kernel
def find_pairs(grid: Grid, first: int, stop: int, links: Links) -> int:
    """Link each two circles that touch, once. Returns how many there are, even if they lack room;
    it gives up counting at twice that room."""
    levels, found = _sort(grid, first, stop), 0
    for a in range(first, stop):
        links.first[a] = found
        column, line, own = grid.cells[a, _COLUMN], grid.cells[a, _LINE], grid.cells[a, _LEVEL]
        # Within a level, the lower circle finds the higher, and on one line the earlier does.
        found = _scan(grid, stop - first, a, column, line, own, a, links, found)
        found = _scan(grid, stop - first, a, column, line + 1, own, -1, links, found)
        level = own + 1
        while levels >> level:
            column, line = column >> 1, line >> 1
            if (levels >> level) & 1:
                for near in range(line - 1, line + 2):
                    found = _scan(grid, stop - first, a, column, near, level, -1, links, found)
            level += 1
        if found > 2 * len(links.ends):
            break
    links.first[stop] = found
    return found


_find_pairs = Entry(find_pairs)


@kernel
def _sort(grid: Grid, first: int, stop: int) -> int:
    """Sort the circles by bucket, with a counting sort. Returns a bit for each level in use."""
    circles, cells, starts = grid.circles, grid.cells, grid.starts
    smallest, levels, buckets = 1e300, 0, len(starts) - 3
    for a in range(first, stop):
        smallest = lesser(smallest, circles[a, 2])
    alike = smallest
    for a in range(first, stop):
        alike = greater(alike, circles[a, 2] if circles[a, 2] <= _ALIKE * smallest else 0.0)
    for bucket in range(len(starts)):
        starts[bucket] = 0
    for a in range(first, stop):
        level, width = 0, _FIT * alike
        while width < _FIT * circles[a, 2] and level < _LEVELS - 1:
            level, width = level + 1, 2.0 * width
        column, line = int(floor(circles[a, 0] / width)), int(floor(circles[a, 1] / width))
        cells[a, _COLUMN], cells[a, _LINE], cells[a, _LEVEL] = column, line, level
        grid.widths[level] = width
        levels |= 1 << level
        starts[_bucket(column, line, level, buckets)] += 1
    for bucket in range(1, buckets):
        starts[bucket] += starts[bucket - 1]
    for a in range(stop - 1, first - 1, -1):
        bucket = _bucket(cells[a, _COLUMN], cells[a, _LINE], cells[a, _LEVEL], buckets)
        starts[bucket] -= 1
        place = starts[bucket]
        for part in range(3):
            grid.ordered[place, part] = circles[a, part]
        grid.owners[place, 0], grid.owners[place, 1] = a, cells[a, _LINE] * 64 + cells[a, _LEVEL]
    for bucket in range(3):  # a scan may run off the end, and on from the start
        starts[buckets + bucket] = stop - first + starts[bucket]
    return levels


@inlined
def _bucket(column: int, line: int, level: int, buckets: int) -> int:
    """Hash a cell.

    Neighbours on a line get neighbouring buckets, so three cells lie together in memory.
    """
    return (column + (((line + 7919 * level) & INDEX) * 2654435761 >> 9)) & (buckets - 1)


@inlined
def _scan(
    grid: Grid,
    count: int,
    a: int,
    column: int,
    line: int,
    level: int,
    after: int,
    links: Links,
    found: int,
) -> int:
    """Link circle a to those it touches in three cells of a line, if their slots are `after`."""
    bucket, key = _bucket(column - 1, line, level, len(grid.starts) - 3), line * 64 + level
    x, y, radius = grid.circles[a, 0], grid.circles[a, 1], grid.circles[a, 2]
    ordered, owners, ends = grid.ordered, grid.owners, links.ends
    for entry in range(grid.starts[bucket], grid.starts[bucket + 3]):
        place = (entry - count if entry >= count else entry) & INDEX
        dx, dy, reach = ordered[place, 0] - x, ordered[place, 1] - y, ordered[place, 2] + radius
        b = owners[place, 0]
        if found < len(ends):  # written in any case and kept by counting, which needs no branch
            ends[found & INDEX, 0], ends[found & INDEX, 1] = a, b
        found += (dx * dx + dy * dy <= reach * reach) & (owners[place, 1] == key) & (b > after)
    return found
