"""Entities in charts: their tracks, and their fields over time."""

import re

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.flight.model import Flight
from lander_cli.numerics.jit import Floats
from lander_cli.reports.panels import COLOURS
from lander_cli.text import printable

_MOST_POINTS = 200_000  # of one list in one panel
_JUMP = 0.3  # a step of this share of all that a field spans is no movement, and is not drawn


def is_of_entities(name: str, flight: Flight) -> bool:
    lists = flight.entities.index.lists
    return name not in flight.arrays and any(
        re.match(rf"{re.escape(each)}($|[.\[])", name) for each in lists
    )


def draw_tracks(axes: Axes, flight: Flight) -> None:
    for number, name in enumerate(flight.entities.index.lists):
        if (at := flight.entities.index.place_of(name)) is not None:
            colour = COLOURS[(number + 2) % len(COLOURS)]
            _draw_lines(axes, _lines(flight, name, (f"{at}x", f"{at}y"), None), colour, 0.5)


def draw_entities(axes: Axes, name: str, flights: list[Flight]) -> None:
    """Chart how many `rocks` there are, `rocks.y` of each, or `rocks[7].y`."""
    whole = re.sub(r"\[.*\]", "", name)
    label = found[1] if (found := re.search(r"\[(.*)\]", name)) else None
    drawn = False
    for flight, colour in zip(flights, COLOURS * len(flights), strict=False):
        for each, fields in flight.entities.index.lists.items():
            if name == each:
                counts = np.concatenate([block[each].counts for block in flight.entities.blocks()])
                drawn |= bool(
                    axes.plot(flight.arrays["t"], counts, color=colour, drawstyle="steps-post")
                )
            elif fields.get(field := whole.removeprefix(f"{each}.")) == "float64":
                drawn |= bool(lines := _lines(flight, each, (field,), label))
                _draw_lines(axes, lines, colour, 1.3 if label else 0.6)
    if not drawn:
        known = [each for flight in flights for each in flight.entities.names()]
        remedy = "Choose an id that it has." if whole in known and label else suggest(whole, known)
        raise LanderError(f"no entity has numbers for {quoted(name)}", "--column", remedy)
    axes.set(title=printable(name)[:45], xlabel="t (s)")


def _lines(flight: Flight, name: str, fields: tuple[str, ...], label: str | None) -> list[Floats]:
    """Return each entity's points: of two fields, or of the time and one."""
    rows, labels, table = flight.entities.gathered(name, fields)
    names, who = np.unique(np.array(labels, str), return_inverse=True)
    points = np.vstack((flight.arrays["t"][rows], table))[-2:].T
    order = np.argsort(who, kind="stable")
    order = order if label is None else order[names[who[order]] == label]
    if not len(order):
        return []
    jumps = np.abs(np.diff(points[order], axis=0)) > _JUMP * np.ptp(np.nan_to_num(points), axis=0)
    breaks = (
        (np.diff(who[order]) != 0)
        | (np.diff(rows[order]) != 1)
        | (jumps.any(axis=1) & (len(fields) > 1))
    )
    step = 1 + len(order) // _MOST_POINTS
    return [line[::step] for line in np.split(points[order], np.flatnonzero(breaks) + 1)]


def _draw_lines(axes: Axes, lines: list[Floats], colour: str, width: float) -> None:
    axes.add_collection(LineCollection(lines, colors=colour, linewidths=width, alpha=0.8))
    axes.autoscale_view()
