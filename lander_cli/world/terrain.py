"""The `[terrain]` table: ground given as points, read from a file, or generated from the seed."""

from collections.abc import Collection
from functools import lru_cache
from typing import Annotated, Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, ValidatorFunctionWrapHandler, field_validator

from lander_cli.model.settings import Coordinate, Entries, KeyTable, SettingError, Source
from lander_cli.numerics.jit import Floats
from lander_cli.world.ground import Ground, Grounds, ground_through, shared_by_all
from lander_cli.world.moonscape import moonscapes

MAX_POINTS = 1_000_000
GENERATOR_KEYS = ("width", "roughness", "spacing", "pad_width")
# Cases that differ in these keys, and in no other of the terrain, are generated together.
BATCH_KEYS = {"seed", "terrain.roughness", "terrain.pad_width"}
FILE_KEYS = ("x_column", "y_column", "x_unit", "y_unit", "decimal", "rows")
CLOSEST = 1e-9  # metres between two points
NO_OVERHANGS = "Overhangs and caves cannot be flown; lean a vertical cliff by a millimetre."

Span = tuple[Coordinate, Coordinate]
Length = Annotated[float, Field(strict=True, ge=1e-3, le=1e9)]


class Points(tuple[tuple[float, float], ...]):
    """Terrain points that have already been checked."""

    flat: Floats  # x, y, x, y and so on


class GeneratedPoints(tuple[tuple[float, float], ...]):
    """Terrain points that were made from the seed."""

    with_pad: bool  # the mission gave no pads, so it has the one that was made


class PointsOfEachCase:
    """Stands for the points where many cases are flown together, each on its own ground."""

    def __init__(self, grounds: Grounds) -> None:
        self.grounds = grounds

    def __getitem__(self, index: object) -> NoReturn:
        raise TypeError("each case has its own terrain.points; use mission.ground_height(x)")


class Terrain(KeyTable):
    __slots__ = ("_grounds",)  # a cache that pydantic neither compares, copies nor stores

    width: Length = 400.0
    roughness: Annotated[float, Field(strict=True, ge=0, le=1e9)] = 12.0
    spacing: Length = 0.2
    pad_width: Length = 24.0
    points: Annotated[Entries[Span], Field(min_length=2, max_length=MAX_POINTS)] | None = None
    pads: Entries[Span] | None = None
    target: Annotated[int, Field(strict=True, ge=0)] | None = None  # an index into `pads`
    # Loading a mission turns the file into points. Beside points, these only record their source.
    file: str | None = None
    x_column: Source | None = None
    y_column: Source | None = None
    x_unit: str | None = None
    y_unit: str | None = None
    decimal: str | None = None
    rows: str | None = None

    @field_validator("points", mode="wrap")
    @classmethod
    def _unless_checked(cls, points: Any, check: ValidatorFunctionWrapHandler) -> Any:
        return points if type(points) is Points and len(points) <= MAX_POINTS else check(points)

    @property
    def ground(self) -> Ground:
        """The points as arrays. Only a resolved terrain is sure to have them."""
        return self._shared_grounds().joined

    @property
    def grounds(self) -> Grounds:
        """The ground of each of the flights that a sweep flies together."""
        points: Any = self.points
        return points.grounds if type(points) is PointsOfEachCase else self._shared_grounds()

    def _shared_grounds(self) -> Grounds:
        try:
            grounds: Grounds = object.__getattribute__(self, "_grounds")
        except AttributeError:
            points = self.points or ()
            flat = points.flat if type(points) is Points else None
            grounds = shared_by_all(ground_through(points, flat))
            object.__setattr__(self, "_grounds", grounds)
        return grounds


def varies(terrain: Terrain, keys: Collection[str]) -> bool:
    """Whether cases that differ in these keys each have their own ground."""
    return type(terrain.points) is GeneratedPoints and not BATCH_KEYS.isdisjoint(keys)


def resolve_terrains(terrain: Terrain, seed: Any, count: int) -> tuple[Terrain, NDArray[np.bool_]]:
    """Generate the ground of each case, and say whose pads do not fit.

    The seed and the terrain's `BATCH_KEYS` may hold arrays, and so then do the pad's ends.
    """
    assert type(terrain.points) is GeneratedPoints
    unfit = np.broadcast_to(terrain.pad_width > terrain.width, count)
    seeds, roughness = np.full(count, seed, np.int64), np.full(count, terrain.roughness, np.float64)
    pad_widths = np.where(unfit, terrain.width, terrain.pad_width)
    grounds, lefts = moonscapes(seeds, terrain.width, roughness, terrain.spacing, pad_widths)
    pads = ((lefts, lefts + pad_widths),) if terrain.points.with_pad else terrain.pads
    return terrain.model_copy(update={"points": PointsOfEachCase(grounds), "pads": pads}), unfit


def resolve_terrain(terrain: Terrain, seed: int, craft_width: float) -> Terrain:
    """Return the same terrain with its points and pads filled in and checked."""
    if terrain.points is None:
        terrain = _generated(terrain, seed)
    _check_points(terrain.ground)
    if terrain.pads is None:
        terrain = terrain.model_copy(update={"pads": _level_stretches(terrain.ground, craft_width)})
    _check_pads(terrain)
    return terrain


def ineffective_terrain_keys(terrain: Terrain) -> dict[str, str]:
    """Return the keys that have no effect on this unresolved terrain, and why."""
    ineffective = {}
    if terrain.points is not None or terrain.file is not None:
        for key in ("seed", *(f"terrain.{key}" for key in GENERATOR_KEYS)):
            ineffective[key] = "the terrain is given or stored as points, not generated"
    if terrain.points is not None or terrain.file is None:
        ineffective |= {f"terrain.{key}": "no terrain.file is being read" for key in FILE_KEYS}
    return ineffective


def _generated(terrain: Terrain, seed: int) -> Terrain:
    if terrain.width / terrain.spacing >= MAX_POINTS:
        raise SettingError(
            "terrain.spacing",
            f"a point every {terrain.spacing:g} m for {terrain.width:g} m is over the limit of "
            f"{MAX_POINTS:,} terrain points",
            "Raise terrain.spacing or lower terrain.width.",
        )
    if terrain.pad_width > terrain.width:
        raise SettingError(
            "terrain.pad_width",
            f"a pad of {terrain.pad_width:g} m does not fit on {terrain.width:g} m of terrain",
            "Lower terrain.pad_width or raise terrain.width.",
        )
    shape = terrain.width, terrain.roughness, terrain.spacing, terrain.pad_width
    points, grounds, pad = _moonscape(seed, *shape, with_pad=terrain.pads is None)
    pads = (pad,) if points.with_pad else terrain.pads
    terrain = terrain.model_copy(update={"points": points, "pads": pads})
    object.__setattr__(terrain, "_grounds", grounds)
    return terrain


@lru_cache(maxsize=1)  # a sweep with a Python pilot or an engine builds a mission for each case
def _moonscape(
    seed: int, width: float, roughness: float, spacing: float, pad_width: float, with_pad: bool
) -> tuple[GeneratedPoints, Grounds, tuple[float, float]]:
    seeds, heights = np.array([seed], np.int64), np.array([roughness], np.float64)
    grounds, lefts = moonscapes(seeds, width, heights, spacing, np.array([pad_width]))
    ground = grounds.joined
    points = GeneratedPoints(zip(ground.xs[1:-1].tolist(), ground.ys[1:-1].tolist(), strict=True))
    points.with_pad = with_pad
    return points, grounds, (lefts.item(), lefts.item() + pad_width)


def _check_points(ground: Ground) -> None:
    xs = ground.xs[1:-1]
    backward = np.flatnonzero(xs[1:] - xs[:-1] < CLOSEST)
    if len(backward):
        point = backward[0] + 1
        raise SettingError(
            "terrain.points",
            f"x must increase, but point {point + 1} has x = {xs[point]:g} "
            f"after x = {xs[point - 1]:g}",
            NO_OVERHANGS,
        )


def _check_pads(terrain: Terrain) -> None:
    ground = terrain.ground
    for left, right in terrain.pads or ():
        if not ground.left <= left < right <= ground.right:
            raise SettingError(
                "terrain.pads",
                f"[{left:g}, {right:g}] is not a stretch of the terrain",
                f"Give each pad as [left, right], between {ground.left:g} and {ground.right:g}.",
            )
    if terrain.target is not None and terrain.target >= (count := len(terrain.pads or ())):
        raise SettingError(
            "terrain.target",
            f"there is no pad {terrain.target}",
            f"Pads count from 0: give 0 to {count - 1}." if count else "Set terrain.pads.",
        )


def _level_stretches(ground: Ground, wider_than: float) -> tuple[Span, ...]:
    xs, ys = ground.xs[1:-1], ground.ys[1:-1]
    level = np.concatenate(([False], ys[1:] == ys[:-1], [False]))
    ends = xs[np.flatnonzero(level[1:] != level[:-1])].reshape(-1, 2).tolist()
    return tuple((left, right) for left, right in ends if right - left > wider_than)
