"""Where the entities of two flights part."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

import numpy as np

from lander_cli.flight.entities import BLOCK_FRAMES, ID, Block, Crowd, as_texts, plain
from lander_cli.flight.entity_columns import ROUNDING, rounded
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import Tolerance
from lander_cli.numerics.jit import Integers

THERE = "there"  # as the value of an entity that the other flight lacks

Place = tuple[int, str, Any, Any]  # a row, a name such as `rocks[7].y`, and the two values


@dataclass
class Parting:
    """How one list, or one field of it, differs."""

    first: Place | None = None
    beyond: Place | None = None  # the first that is beyond the tolerance
    error: float = 0.0
    error_row: int = 0
    size: float = 0.0  # of the largest value


def entity_partings(expected: Flight, actual: Flight, tolerance: Tolerance) -> dict[str, Parting]:
    """Return what differs in the rows that both have, under names such as `rocks` and `rocks.y`."""
    indexes = old, new = expected.entities.index, actual.entities.index
    fields = {
        name: [
            key
            for key in sorted({*old.lists.get(name, ()), *new.lists.get(name, ())})
            if f"{name}.{key}" not in tolerance.ignored
        ]
        for name in sorted({*old.lists, *new.lists})
        if name not in tolerance.ignored and old.digests != new.digests
    }
    partings = {
        key: Parting() for name in fields for key in (name, *(f"{name}.{f}" for f in fields[name]))
    }
    coarse, rows = any(index.rounded for index in indexes), min(len(expected), len(actual))
    sides = (chain(flight.entities.blocks(), repeat({})) for flight in (expected, actual))
    for first, *blocks in zip(range(0, rows if fields else 0, BLOCK_FRAMES), *sides, strict=False):
        for name in fields:
            crowds = [_cut(block, name, min(BLOCK_FRAMES, rows - first)) for block in blocks]
            _compare(name, crowds, fields[name], first, coarse, tolerance, partings)
    for name in fields if coarse and len(expected) == len(actual) else ():
        for key in (f"{name}.{field}" for field in fields[name]):
            unseen = old.digests.get(key) != new.digests.get(key) and not partings[name].first
            atol, rtol = tolerance.bounds(key, name)
            if unseen and not (atol >= 2 * ROUNDING * partings[key].size or rtol >= 2 * ROUNDING):
                place = partings[key].first or (
                    rows - 1,
                    key,
                    "as stored",
                    "other digits, beyond those stored",
                )
                partings[key].first, partings[key].beyond = place, partings[key].beyond or place
    return {name: parting for name, parting in partings.items() if parting.first}


def _cut(block: Block, name: str, frames: int) -> Crowd:
    counts, fields = block.get(name) or Crowd(np.zeros(frames, np.int64), {})
    total = counts[:frames].sum()
    return Crowd(counts[:frames], {key: values[:total] for key, values in fields.items()})


def _compare(
    name: str,
    crowds: list[Crowd],
    fields: list[str],
    first: int,
    coarse: bool,
    tolerance: Tolerance,
    partings: dict[str, Parting],
) -> None:
    if ID not in fields:  # it is ignored, so entities are followed by their places
        crowds = [Crowd(c.counts, {k: v for k, v in c.fields.items() if k != ID}) for c in crowds]
    (ours, theirs, lone), old = _paired(*crowds), crowds[0]
    if lone and not (whole := partings[name]).first:
        row, label, expected = lone
        values: tuple[Any, Any] = (THERE, None) if expected else (None, THERE)
        whole.first = whole.beyond = first + row, f"{name}[{label}]", *values
    rows = old.rows()[ours] + first
    for field in fields:
        a, b = old.field(field)[ours], crowds[1].field(field)[theirs]
        parting, error = partings[f"{name}.{field}"], np.zeros(len(a))
        if object in (a.dtype, b.dtype):
            differs = beyond = as_texts(a) != as_texts(b)
        else:
            a, b = (rounded(field, side) if coarse else side for side in (a, b))
            differs = (a != b) & ~(np.isnan(a) & np.isnan(b))
            (atol, rtol), error = tolerance.bounds(f"{name}.{field}", name), np.abs(a - b)
            doubt = 2 * ROUNDING * np.abs(a) * coarse
            beyond = differs & ~(error + doubt <= atol + rtol * np.abs(a))
            parting.size = np.fmax.reduce(np.abs(a), initial=parting.size)
        for kind, flags in (("first", differs), ("beyond", beyond)):
            if not getattr(parting, kind) and flags.any():
                at = int(flags.argmax())
                label, values = old.labels()[ours[at]], (plain(a.item(at)), plain(b.item(at)))
                setattr(parting, kind, (int(rows[at]), f"{name}[{label}].{field}", *values))
        if (worst := np.fmax.reduce(error, initial=0.0)) > parting.error:
            parting.error, parting.error_row = float(worst), int(rows[np.nanargmax(error)])


def _paired(old: Crowd, new: Crowd) -> tuple[Integers, Integers, tuple[int, Any, bool] | None]:
    """Return the places of each entity that both have, and the first that only one of them has."""
    ids = old.field(ID), new.field(ID)
    numeric = object not in (ids[0].dtype, ids[1].dtype)
    if np.array_equal(old.counts, new.counts) and np.array_equal(*ids, equal_nan=numeric):
        return np.arange(len(ids[0])), np.arange(len(ids[0])), None
    ours, theirs = (dict(_keyed(crowd)) for crowd in (old, new))
    both = [key for key in ours if key in theirs]
    lone = [
        (*key[:2], key in ours) for key in (*ours, *theirs) if not (key in ours and key in theirs)
    ]
    places = (np.array([side[key] for key in both], np.int64) for side in (ours, theirs))
    return next(places), next(places), min(lone, key=lambda each: each[0], default=None)


def _keyed(crowd: Crowd) -> Iterator[tuple[tuple[int, str, int], int]]:
    """Entities of one frame that share an id are told apart by their order."""
    seen: Counter[tuple[int, str]] = Counter()
    for at, key in enumerate(zip(crowd.rows().tolist(), map(str, crowd.labels()), strict=True)):
        seen[key] += 1
        yield (*key, seen[key]), at
