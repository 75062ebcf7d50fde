"""The warnings round the craft. They are red only for a limit that is about to be broken."""

from enum import IntEnum
from functools import lru_cache
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from lander_cli.flight.model import Flight
from lander_cli.physics.lander.model import LANDED
from lander_cli.video.canvas import Canvas, Decal
from lander_cli.video.lander.craft import Figure
from lander_cli.video.lander.track import LanderInstant, LanderTrack, number_in
from lander_cli.video.theme import Colour, Theme

NOTICE, ALARM = 4.0, 1.5  # seconds before the ground
_LIMITS = {"max_vertical_speed": "vy", "max_horizontal_speed": "vx", "max_tilt": "angle"}
_LATELY = 0.25  # seconds over which a flight under way shows its trend


class Level(IntEnum):
    NONE = 0
    QUIET = 1  # over the limit, and near the ground
    RED = 2  # and it will still be so at the ground


class Warnings(NamedTuple):
    sinking: Level = Level.NONE
    drifting: Level = Level.NONE
    leaning: Level = Level.NONE


class Lookout:
    def __init__(self, flight: Flight, track: LanderTrack, live: bool) -> None:
        self._track, self._foresees = track, bool(track.contacts) and not live
        # An engine may judge by rules of its own, and then the mission's limits mean nothing.
        judged = {check.name for check in flight.checks} if flight.origin.engine else _LIMITS
        limits = track.mission.limits
        self._limits = [getattr(limits, name) if name in judged else inf for name in _LIMITS]

    def at(self, state: LanderInstant) -> Warnings:
        wreck = self._track.wreck
        if state.state >= LANDED or state.touching or (wreck and state.t >= wreck.t):
            return Warnings()
        values = [getattr(state, name) for name in _LIMITS.values()]
        if not any(abs(value) >= limit for value, limit in zip(values, self._limits, strict=True)):
            return Warnings()
        wait, then = self._next_contact(state) if self._foresees else self._forecast(state)
        near = Level(state.altitude < -state.vy * NOTICE or wait < NOTICE)
        levels = (
            Level.RED if wait < ALARM and abs(later) >= limit else near
            for later, limit in zip(then, self._limits, strict=True)
        )
        over = (abs(value) >= limit for value, limit in zip(values, self._limits, strict=True))
        return Warnings(
            *(Level(level * is_over) for level, is_over in zip(levels, over, strict=True))
        )

    def _next_contact(self, state: LanderInstant) -> tuple[float, list[float]]:
        """Return the time to the next contact of a stored flight, and the values at it."""
        for contact in self._track.contacts_between(state.t, state.t + NOTICE)[:1]:
            return contact.t - state.t, [number_in(contact, name) for name in _LIMITS.values()]
        return inf, [0.0] * len(_LIMITS)

    def _forecast(self, state: LanderInstant) -> tuple[float, list[float]]:
        """Return the same for a flight under way, if each value goes on changing as it has."""
        before = self._track.at(state.t - _LATELY)
        span = (state.t - before.t) or inf
        rates = [(getattr(state, name) - getattr(before, name)) / span for name in _LIMITS.values()]
        square = state.vy**2 - 2 * rates[0] * state.altitude
        closing = sqrt(square) - state.vy if square > 0 else 0.0
        if not closing > 0:
            return inf, [0.0] * len(_LIMITS)
        wait, values = 2 * state.altitude / closing, (getattr(state, n) for n in _LIMITS.values())
        # A value that is being brought to 0 is taken to stay there.
        later = ((now, now + rate * wait) for now, rate in zip(values, rates, strict=True))
        return wait, [then if then * now > 0 else 0.0 for now, then in later]


def paint_warnings(
    canvas: Canvas, figure: Figure, warnings: Warnings, unit: float, theme: Theme
) -> None:
    """Paint corners when too fast, and an arrow that shows the way to turn when tilted too far."""
    reach = round(min(figure.radius, canvas.height) + 4 * unit)
    pens = {
        Level.QUIET: (max(1.0, 0.6 * unit), theme.muted),
        Level.RED: (max(1.0, 1.5 * unit), theme.bad),
    }
    if level := max(warnings.sinking, warnings.drifting):
        _corners(reach, *pens[level]).lay(canvas, figure.x, figure.y)
    if warnings.leaning:
        arrow = _turn_arrow(reach, *pens[warnings.leaning], figure.angle > 0)
        arrow.lay(canvas, figure.x, figure.y - 1.3 * reach)


@lru_cache(maxsize=2)
def _corners(reach: int, width: float, colour: Colour) -> Decal:
    def draw(canvas: Canvas, centre: int) -> None:
        bar, arm = round(width), round(0.32 * reach)
        for near, sign in ((centre - reach, 1), (centre + reach, -1)):
            for far, other in ((centre - reach, 1), (centre + reach, -1)):
                for across, down in ((arm, bar), (bar, arm)):
                    left, right = sorted((near, near + sign * across))
                    top, bottom = sorted((far, far + other * down))
                    canvas.fill(left, top, right, bottom, colour)

    return Decal(reach, draw)


@lru_cache(maxsize=2)
def _turn_arrow(reach: int, width: float, colour: Colour, leftward: bool) -> Decal:
    def draw(canvas: Canvas, centre: int) -> None:
        arc, radius = np.linspace(0.42, -0.42, 9) * (1 if leftward else -1), 1.4 * reach
        xs, ys = centre + radius * np.sin(arc), centre + radius * (0.95 - np.cos(arc))
        canvas.arrow(xs, ys, 1.2 * width, colour, 2.5 * width + 3)

    return Decal(0.6 * reach + 4 * width + 3, draw)
