"""A kind as an engine has it: with that engine's own columns and controls."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from lander_cli.model.schema import Column, Control, Event, Frames
from lander_cli.model.settings import FARTHEST
from lander_cli.physics import kind_named
from lander_cli.physics.kind import Kind
from lander_cli.world.terrain import CLOSEST

ALWAYS = ("frame", "t", "x", "y")  # the columns that every engine has
MAX_GROUND_POINTS = 10_000
DEGREES = ("°", "deg", "degrees")
_SPELLINGS = {"°": DEGREES, "°/s": ("deg/s",), "m/s²": ("m/s2", "m/s^2")}


@lru_cache(maxsize=16)
def engine_kind(
    name: str, columns: tuple[Column, ...], ranges: tuple[tuple[str, float, float], ...]
) -> Kind[Any]:
    """A helper such as `attitude` stays if the engine has its control and its angle."""
    base, controls = kind_named(name), [Control(*each) for each in ranges]
    names = {column.name for column in columns}
    has_angle = any(column.wraps for column in shared_with(base, columns))
    helpers = [
        control
        for control in base.controls
        if has_angle and control.steers in [c.name for c in controls] and control.name not in names
    ]
    return replace(base, columns=columns, controls=(*controls, *helpers), optional_controls=())


def shared_with(base: Kind[Any], columns: Sequence[Column]) -> list[Column]:
    """Return those of lander's own columns that the engine has too, in the same unit or in none.

    An optional column counts only if `base` has been narrowed to a mission that uses it.
    """
    units = {column.name: column.unit for column in columns if column.role != "extra"}
    return [
        own
        for own in base.columns
        if own.name in units and not own.labels and (base.all_columns or not own.needs)
        if own.name in ALWAYS
        or not own.unit
        or units[own.name] in ("", own.unit, *_SPELLINGS.get(own.unit, ()))
    ]


def is_ground(points: Sequence[Sequence[float]]) -> bool:
    """Whether these pairs of numbers can be drawn as terrain."""
    near = all(abs(value) <= FARTHEST for point in points for value in point)
    rising = all(b[0] - a[0] >= CLOSEST for a, b in pairwise(points))
    return near and rising and 2 <= len(points) <= MAX_GROUND_POINTS


def standard_events(
    base: Kind[Any], columns: Sequence[Column], events: Sequence[Event]
) -> tuple[Event, ...]:
    """Return an engine's events, with only those details that mean what lander means by them."""
    names = {column.name for column in shared_with(base, columns)}
    return tuple(
        replace(event, details={k: v for k, v in event.details.items() if k in names})
        for event in events
    )


def standard_frames(
    base: Kind[Any], columns: Sequence[Column], frames: Frames, outcome: str
) -> dict[str, Any]:
    """Return an engine's rows in lander's own columns, with NaN for those that it lacks."""
    shared, count = shared_with(base, columns), len(frames["t"])
    standard = {}
    for column in base.columns:
        if column in shared:
            standard[column.name] = frames[column.name].astype(column.dtype)
        elif not column.needs:
            blank = np.nan if column.dtype == "float64" else 1 if column.labels else 0
            standard[column.name] = np.full(count, blank, column.dtype)
        if outcome in column.labels:
            standard[column.name][-1] = column.labels.index(outcome)
    return standard
