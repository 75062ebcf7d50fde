"""The bodies of one scene in their slots, and the calls into the loop."""

from math import inf, pi
from typing import Any, NamedTuple

import numpy as np

from lander_cli.errors import LanderError
from lander_cli.model.schema import BODY, Frames
from lander_cli.numerics.angles import RADIAN
from lander_cli.numerics.jit import Floats, Integers, as_memoryviews
from lander_cli.physics.bodies import state as at
from lander_cli.physics.bodies.grid import empty_grid, most_links
from lander_cli.physics.bodies.loop import advance, compiled_advance
from lander_cli.physics.bodies.segments import PADDLE_SEGMENT, START_Y, Segments, segments_of
from lander_cli.physics.bodies.settings import BodiesPhysics, BodiesSim
from lander_cli.physics.bodies.state import (
    FIRST,
    PADDLE,
    BodiesModel,
    Links,
    empty_contacts,
    empty_links,
    empty_state,
)
from lander_cli.world.ground import Ground, height_at

_REST_KICKS = 8.0  # an approach slower than gravity gives in this many substeps does not bounce


class Newcomers(NamedTuple):
    """Bodies to add. Each field is an array, or one number for all of them."""

    x: Floats
    y: Any
    vx: Any
    vy: Any
    radius: Any
    spin: Any = 0.0
    mass: Any = None  # by default, the area


class Scenery(NamedTuple):
    """All that the bodies meet besides each other. Segments are rows of x0, y0, x1 and y1."""

    box: tuple[float, float, float, float]  # left, bottom, right and top
    ground: Ground | None = None
    segments: Floats = np.zeros((0, 4))
    forces: Floats = np.zeros((0, 8))
    paddle: Floats | None = None
    paddle_restitution: float = 1.0


def area(radius: Any) -> Any:
    return pi * radius * radius


class World:
    """The living bodies fill the first slots, in the order of their numbers. When some expire the
    rest close ranks, and newcomers take the slots that this frees."""

    def __init__(
        self,
        sim: BodiesSim,
        physics: BodiesPhysics,
        scenery: Scenery,
        most: int,
        compiled: bool = True,
    ) -> None:
        """Make room for `most` bodies at once. With `compiled` false, numba is never used."""
        h, slots = 1.0 / (sim.rate * sim.substeps), FIRST + most
        left, bottom, right, top = map(float, scenery.box)
        self._model = BodiesModel(
            h,
            sim.substeps,
            *(physics.gravity, physics.restitution, physics.friction, physics.damping),
            0.5 if sim.integrator == "trapezoid" else 0.0,
            _REST_KICKS * physics.gravity * h,
            *(left, bottom, right, top),
            scenery.paddle_restitution,
        )
        self._segments = segments_in(scenery)
        self._forces = np.vstack((np.zeros(8), scenery.forces))  # the first is for `push`
        self._state = empty_state(slots)
        if scenery.paddle is None:
            self._segments.rows[PADDLE_SEGMENT, START_Y] = -inf  # so that nothing is missed
        else:
            self._state.bodies[PADDLE, at.X] = (scenery.paddle[0] + scenery.paddle[2]) / 2.0
        self._numbers, self._ends = np.zeros(slots, np.int64), np.zeros(slots)
        self._born, self._next_end, self._compiled = 0, inf, compiled
        self._grid = empty_grid(slots)
        self._pairs = self._links = empty_links(slots, 0)
        self._make_room(4 * slots)

    def __len__(self) -> int:
        return int(self._state.tallies[at.USED]) - FIRST

    @property
    def paddle_x(self) -> float:
        return float(self._state.bodies[PADDLE, at.X])

    @property
    def hits(self) -> int:
        return int(self._state.tallies[at.HITS])

    @property
    def misses(self) -> int:
        return int(self._state.tallies[at.MISSES])

    def add(self, new: Newcomers, until: float = inf) -> None:
        """Add bodies that last until frame `until`."""
        count, start = len(new.x), FIRST + len(self)
        slots = slice(start, start + count)
        mass = area(new.radius) if new.mass is None else new.mass
        rim = new.spin * RADIAN * new.radius
        values = new.x, new.y, new.vx, new.vy, rim, 1.0 / mass, new.radius, 0.0
        for column, value in enumerate(values):
            self._state.bodies[slots, column] = value
        self._state.grounded[slots] = 0
        self._numbers[slots], self._ends[slots] = self._born + np.arange(count), until
        self._born, self._next_end = self._born + count, min(self._next_end, until)
        for links in (self._pairs, self._links):
            links.first[start : slots.stop + 1] = links.first[start]
        self._state.tallies[[at.USED, at.STALE]] = slots.stop, 1

    def expire(self, frame: int) -> None:
        if frame < self._next_end:
            return
        stays = self._ends[: FIRST + len(self)] > frame
        stays[:FIRST] = True
        _close_ranks(self._pairs, stays, mutual=True)
        _close_ranks(self._links, stays, mutual=False)
        kept = np.flatnonzero(stays)
        for array in (self._state.bodies, self._state.grounded, self._numbers, self._ends):
            array[: len(kept)] = array[kept]
        self._next_end = float(self._ends[FIRST : len(kept)].min(initial=inf))
        self._state.tallies[[at.USED, at.STALE]] = len(kept), 1

    def push(self, x: float, y: float, radius: float, outward: float) -> None:
        """Set the one force that can be moved. It acts until it is set again."""
        self._forces[0] = 0.0, inf if outward else 0.0, x, y, radius, 0.0, 0.0, outward

    def step(self, frame: int, paddle_speed: float = 0.0) -> None:
        """Advance from this frame to the next."""
        self._state.bodies[PADDLE, at.VX], done = paddle_speed, 0
        while True:
            arguments: Any = (*self._arguments, frame, done)
            if self._compiled:
                done = compiled_advance(*arguments)
            else:
                done = advance(*map(as_memoryviews, arguments))
            if done == self._model.substeps:
                break
            self._make_room(self._room_wanted(frame))
        if not np.isfinite(self._state.bodies[: FIRST + len(self)]).all():
            raise LanderError(
                f"the state stopped being finite at frame {frame + 1}",
                remedy="Look for a speed, force or gravity that is far too large.",
            )

    def rows(self, most: int | None = None) -> Frames:
        """Return a copy of the living bodies, or of the first few."""
        slots = slice(FIRST, FIRST + (len(self) if most is None else min(most, len(self))))
        x, y, vx, vy, rim, _, radius, angle = self._state.bodies[slots].T.copy()
        numbers: Integers = self._numbers[slots].copy()
        columns = {BODY: numbers, "x": x, "y": y, "vx": vx, "vy": vy, "angle": angle}
        return columns | {"spin": rim / (RADIAN * radius), "radius": radius}

    def _room_wanted(self, frame: int) -> int:
        wanted = int(self._state.tallies[at.WANTED])
        if wanted > (most := most_links(len(self))):
            raise LanderError(
                f"at frame {frame}, over {most:,} pairs are about to touch",
                remedy="Spread the bodies out, slow them, or give the terrain fewer points.",
            )
        return wanted + wanted // 4

    def _make_room(self, room: int) -> None:
        slots = len(self._numbers)
        pairs, links, *fresh = (empty_links(slots, room) for _ in range(4))
        for old, new in ((self._pairs, pairs), (self._links, links)):
            count = old.first[FIRST + len(self)]
            new.first[:] = old.first
            new.ends[:count], new.impulses[:count] = old.ends[:count], old.impulses[:count]
        self._pairs, self._links = pairs, links
        contacts = empty_contacts(room), empty_contacts(room)
        constants = self._model, self._state, self._segments, self._forces, self._grid
        self._arguments: Any = (*constants, pairs, links, *fresh, *contacts)


def segments_in(scenery: Scenery) -> Segments:
    left, bottom, right, top = scenery.box
    corners = np.array([(left, bottom), (right, bottom), (right, top), (left, top)], np.float64)
    loose = np.vstack((np.hstack((corners, np.roll(corners, -1, axis=0))), scenery.segments))
    return segments_of(scenery.paddle, loose, _pieces(scenery.ground, left, right))


def _pieces(ground: Ground | None, left: float, right: float) -> Floats:
    """Return the ground's segments between two walls."""
    if ground is None:
        return np.zeros((0, 4))
    inside = (ground.xs > left + 1e-100) & (ground.xs < right)  # nearer, a length would round to 0
    xs = np.concatenate(([left], ground.xs[inside], [right]))
    ys = np.concatenate(([height_at(ground, left)], ground.ys[inside], [height_at(ground, right)]))
    return np.column_stack((xs[:-1], ys[:-1], xs[1:], ys[1:]))


def _close_ranks(links: Links, stays: Any, mutual: bool) -> None:
    """Drop the links of the bodies that go, and follow the rest to their new slots."""
    count, slot = links.first[len(stays)], np.cumsum(stays) - 1
    bodies = slice(2 if mutual else 1)
    kept = np.flatnonzero(stays[links.ends[:count, bodies]].all(axis=1))
    ends = links.ends[kept]
    ends[:, bodies] = slot[ends[:, bodies]]
    links.ends[: len(kept)], links.impulses[: len(kept)] = ends, links.impulses[kept]
    links.first[:] = np.searchsorted(ends[:, 0], np.arange(len(links.first)))
