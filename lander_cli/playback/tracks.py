"""One flight as the player holds it: some of its frames, with their exact values."""

from collections.abc import Iterator, Sequence
from math import hypot, isfinite
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lander_cli.backends.games.tape import Tape
from lander_cli.flight.cells import cell_text
from lander_cli.flight.entities import BLOCK_FRAMES, Crowd
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import Imported, Played
from lander_cli.flight.standard_view import standard_view, y_points_down
from lander_cli.model.schema import BODY, NO_BODY, Column, concatenate, first_contact_of
from lander_cli.numerics.jit import Integers
from lander_cli.playback.scenes import Scene, scene_of
from lander_cli.text import number

_MOST_EVENTS = 200
_HOLE_STEPS = 5  # times as long as the steps around it


def numbers_in(flight: Flight) -> int:
    return len(flight) * len(flight.columns) + flight.entities.index.values


def moments_of(flight: Flight) -> list[float]:
    """Return the times of its touchdown and its end."""
    contact = first_contact_of(flight.events)
    return [*([contact.t] if contact else []), float(flight.outline["t"][-1])]


def track_of(flight: Flight, label: str, kept: Integers, most: int) -> tuple[dict[str, Any], Any]:
    """Return the track, and the shapes of its scene.

    It has the frames at the places `kept`, and the `most` first bodies or entities of each.
    """
    several = flight.kind.several_rows
    own = [c for c in flight.columns if c.shared or not several or c.name in ("frame", "t")]
    columns = [_column(column, flight.outline[column.name][kept]) for column in own]
    crowds = [_bodies(flight, kept, most, own)] if several else list(_entities(flight, kept, most))
    scene, turn = Scene({"form": "dot"}, []), None
    if isinstance(flight.origin, Played):
        columns += _keys(flight, flight.origin, kept)
    else:
        scene = scene_of(view := standard_view(flight))
        turn = next((view.outline[c.name][kept] for c in view.columns if c.wraps), None)
    events = [{"t": e.t, "frame": e.frame, "name": e.name} for e in flight.events[:_MOST_EVENTS]]
    return {
        "label": label,
        "verdict": _verdict(flight),
        "passed": flight.outcome == type(flight.mission).model_fields["expect"].default,
        "crashed": flight.outcome == "CRASHED",
        "frames": len(flight.outline["t"]),
        "down": not several and y_points_down(flight),
        "craft": scene.craft,
        "turn": turn,
        "columns": columns,
        "crowds": crowds,
        "events": events,
        "holes": (kept.searchsorted(_holes(flight), "right") - 1).tolist(),
    }, scene.shapes


def _holes(flight: Flight) -> Integers:
    """Return the places of the rows of a log after which it is silent for unusually long."""
    steps = np.diff(flight.outline["t"]) if isinstance(flight.origin, Imported) else np.ones(0)
    if not len(steps):
        return np.zeros(0, np.int64)
    # A logger may change its rate, or write in bursts.
    long = np.flatnonzero(steps > _HOLE_STEPS * np.median(steps))
    around = sliding_window_view(np.pad(steps, 10, "reflect"), 21)[long]
    return long[steps[long] > _HOLE_STEPS * np.sort(around)[:, -5]]


def _verdict(flight: Flight) -> str:
    words = flight.outcome + (f" ({', '.join(flight.reasons)})" if flight.reasons else "")
    if flight.kind.several_rows or not (flight.touchdown or flight.outcome == "CRASHED"):
        return words
    state = flight.touchdown or flight.row(-1)
    parts = [part for name in ("vx", "vy") if isinstance(part := state.get(name), int | float)]
    if not (parts and isfinite(speed := hypot(*parts))):
        return words
    unit = next((c.unit for c in flight.columns if c.name in ("vx", "vy")), "m/s")
    return f"{words} at {'' if unit else 'a speed of '}{number(float(f'{speed:.3g}'), unit)}"


def _column(column: Column, values: NDArray[Any]) -> dict[str, Any]:
    about = {"name": column.name, "unit": column.unit, "control": column.role == "control"}
    too_large = values.dtype.kind in "iu" and np.abs(values).max(initial=0) > 2**53
    if values.dtype == object or too_large:
        texts = [None if each is None else str(each) for each in values.tolist()]
        places = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        return about | {"labels": list(places), "values": np.array([places[t] for t in texts])}
    return about | {"labels": column.labels or None, "values": values}


def _crowd(name: str, counts: Any, whole: bool, columns: Sequence[Any], ids: Any) -> Any:
    starts = np.append(0, np.cumsum(counts))
    return {"name": name, "starts": starts, "whole": whole, "columns": columns, "ids": ids}


def _bodies(flight: Flight, kept: Integers, most: int, shared: Sequence[Column]) -> Any:
    frames = [flight.rows_of(place) for place in kept.tolist()]
    counts = [0 if rows[BODY][0] == NO_BODY else len(rows[BODY]) for rows in frames]
    own = [column for column in flight.columns if column not in shared]
    rows = concatenate(
        [
            {c.name: each[c.name][: min(count, most)] for c in own}
            for each, count in zip(frames, counts, strict=True)
        ]
    )
    columns = [_column(c, rows[c.name]) for c in own if c.name != BODY]
    ids = _column(Column(), rows[BODY])
    return _crowd(BODY, np.minimum(counts, most), max(counts) <= most, columns, ids)


def _entities(flight: Flight, kept: Integers, most: int) -> Iterator[Any]:
    parts: dict[str, list[Crowd]] = {name: [] for name in flight.entities.index.lists}
    whole = dict.fromkeys(parts, True)
    for at, block in enumerate(flight.entities.blocks()):
        frames = kept[kept // BLOCK_FRAMES == at] % BLOCK_FRAMES
        for name, crowd in block.items():
            chosen = np.isin(crowd.rows(), frames) & (crowd.places() < most)
            counts = crowd.counts[frames]
            fields = {key: values[chosen] for key, values in crowd.fields.items()}
            parts[name].append(Crowd(counts.clip(0, most), fields))
            whole[name] &= bool((counts <= most).all())
    for name, crowds in parts.items():
        counts = np.concatenate([each.counts for each in crowds])
        crowd = Crowd(counts, concatenate([each.fields for each in crowds]))
        columns = [_column(Column(key), v) for key, v in crowd.fields.items() if key != "id"]
        ids = _column(Column(), np.array(list(map(cell_text, crowd.labels())), object))
        place = flight.entities.index.place_of(name)  # the player knows plain x and y by itself
        rings = {"rings": crowd.rings(place)} if place else {}
        yield _crowd(name, counts, whole[name], columns, ids) | rings


def _keys(flight: Flight, origin: Played, kept: Integers) -> list[dict[str, Any]]:
    if origin.start is None:
        return []
    changes = [(-np.inf, ""), *Tape.unpacked(origin.tape, f"flight {flight.name}").keys_held()]
    times, names = zip(*changes, strict=True)
    due = np.searchsorted(times, origin.start + flight.arrays["t"][kept] * 1000 + 0.01) - 1
    return [_column(Column("keys held", role="control"), np.array(names, object)[due])]
