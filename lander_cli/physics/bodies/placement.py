"""Where a mission's bodies start: one by one, in fills, and in bursts."""

from math import ceil, floor, sqrt

import numpy as np

from lander_cli.numerics.angles import sincos
from lander_cli.numerics.jit import Floats, as_memoryviews
from lander_cli.numerics.random import stream, uniforms
from lander_cli.physics.bodies.settings import BodiesMission, Burst, Fill
from lander_cli.physics.bodies.world import Newcomers, Scenery, area
from lander_cli.world.ground import height_at

_GOLDEN_ANGLE = 137.50776405003785
_SPIRAL = 1.3  # radii; at this scale no two seeds of the sunflower overlap


def listed(mission: BodiesMission) -> Newcomers:
    rows = [
        (b.x, b.y, b.vx, b.vy, b.radius, b.spin, b.mass or area(b.radius)) for b in mission.body
    ]
    return Newcomers(*np.array(rows, np.float64).reshape(-1, 7).T)


def grid_for(count: int, width: float, height: float, diameter: float) -> tuple[int, int] | None:
    """Return the columns and lines of the squarest cells that hold so many bodies, if any do."""
    most_columns, most_lines = (floor(side / diameter + 1e-9) for side in (width, height))
    if most_columns * most_lines < count:
        return None
    columns = min(max(ceil(sqrt(count * width / height) - 1e-9), 1), most_columns, count)
    columns = max(columns, ceil(count / most_lines))
    return columns, ceil(count / columns)


def filled(fill: Fill, seed: int, name: str) -> Newcomers:
    """Place one body in each cell from the bottom left, anywhere that it stays within the cell."""
    assert fill.region is not None
    (left, bottom, right, top), count = fill.region, fill.count
    grid = grid_for(count, right - left, top - bottom, 2.0 * fill.radius[1])
    assert grid is not None
    radius, places = _drawn(seed, f"{name} radius", count, *fill.radius), []
    line, column = np.divmod(np.arange(count), grid[0])
    for axis, start, cell, index in (
        ("x", left, (right - left) / grid[0], column),
        ("y", bottom, (top - bottom) / grid[1], line),
    ):
        jitter = _drawn(seed, f"{name} {axis}", count, -fill.jitter, fill.jitter)
        places.append(start + (index + 0.5) * cell + jitter * (cell / 2.0 - radius))
    vx = vy = np.zeros(count)
    if fill.speed[1] > 0.0:
        speed = _drawn(seed, f"{name} speed", count, *fill.speed)
        vx, vy = speed * _directions(_drawn(seed, f"{name} heading", count, 0.0, 360.0))
    return Newcomers(places[0], places[1], vx, vy, radius)


def bursting(burst: Burst, scenery: Scenery, seed: int, name: str) -> Newcomers:
    """Place bodies in a sunflower spiral, flying outwards with the fastest outermost, so that they
    start clear of each other. Any beyond a wall or in the ground are moved back inside.
    """
    count, order = burst.count, np.arange(burst.count)
    radius = _drawn(seed, f"{name} radius", count, *burst.radius)
    speed = np.sort(_drawn(seed, f"{name} speed", count, *burst.speed))
    right, up = _directions(_drawn(seed, f"{name} heading", 1, 0.0, 360.0) + _GOLDEN_ANGLE * order)
    away = _SPIRAL * burst.radius[1] * np.sqrt(order + 0.5)
    left_wall, bottom, right_wall, top = scenery.box
    x = np.clip(burst.x + away * right, left_wall + radius, right_wall - radius)
    lowest = np.full(count, bottom)
    if scenery.ground is not None:
        ground = as_memoryviews(scenery.ground)
        lowest = np.maximum(lowest, [height_at(ground, place) for place in x.tolist()])
    clear = np.minimum(radius, (top - lowest) / 2.0)
    y = np.clip(burst.y + away * up, lowest + clear, top - clear)
    return Newcomers(x, y, speed * right, speed * up, radius)


def _drawn(seed: int, purpose: str, count: int, low: float, high: float) -> Floats:
    if low == high:
        return np.full(count, float(high))
    return low + (high - low) * uniforms(stream(seed, purpose), count)


def _directions(bearings: Floats) -> Floats:
    return np.array([sincos(bearing) for bearing in bearings.tolist()]).T
