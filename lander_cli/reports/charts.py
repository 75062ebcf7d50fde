"""Charts of flights, drawn with matplotlib. Nothing here touches its global state."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from textwrap import shorten
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lander_cli.errors import LanderError
from lander_cli.files import PathLike, check_outputs, suffix_of, write_bytes
from lander_cli.flight.drawable import check_drawable, check_one_value
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import as_flight
from lander_cli.flight.rule_checks import margins_of, rooms
from lander_cli.flight.standard_view import standard_view, y_points_down
from lander_cli.model.schema import Column, Frames
from lander_cli.model.settings import limits_of
from lander_cli.physics import kind_named
from lander_cli.reports.chart_kinds import CHARTS
from lander_cli.reports.entity_charts import draw_entities, draw_tracks, is_of_entities
from lander_cli.reports.panels import COLOURS, LIMIT, ChartPanel
from lander_cli.rules.mission_rules import rules_of
from lander_cli.text import printable

MAX_EXTRA_PANELS = 24
_MOST_LABELS, _SIGNALS_SHOWN, _LONGEST_TITLE = 12, 6, 45
_STYLE: Any = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "#e8e8e8",
    "axes.axisbelow": True,
    "agg.path.chunksize": 10_000,
    "svg.hashsalt": "lander",  # the same flight gives the same file
    "text.parse_math": False,  # a $ in a name is a $
    "text.usetex": False,
}


def plot(
    flights: Flight | PathLike | Iterable[Flight | PathLike],
    output: PathLike | None = None,
    *,
    column: str | Sequence[str] | None = None,
) -> Figure:
    """Chart the path, the instruments and the rules, and return the matplotlib figure.

    Args:
        flights: A flight or a stored one's path; or several of one kind, which are overlaid.
        output: A file to write too, ending in `.png` or `.svg`.
        column: Columns to chart besides the usual ones. By default, the first six signals.
    """
    suffix = "" if output is None else suffix_of(output, (".png", ".svg"))
    sources = (
        list(flights)
        if isinstance(flights, Iterable) and not isinstance(flights, str)
        else [flights]
    )
    check_outputs([output], sources)
    opened = [as_flight(source) for source in sources]
    if len({flight.mission.kind for flight in opened}) != 1:
        raise LanderError("needs one or more flights of one kind", "plot", "Name such flights.")
    check_drawable(*opened)
    names = [flight.name for flight in opened]
    if len(set(names)) < len(names):
        names = [s.name if isinstance(s, Flight) else str(s) for s in sources]
    charts = CHARTS[opened[0].mission.kind]
    asked = [column] if isinstance(column, str) else list(column or ())
    if len(asked) > MAX_EXTRA_PANELS:
        raise LanderError(f"is over the limit of {MAX_EXTRA_PANELS}", "--column", "Name fewer.")
    crowds = [name for name in asked if any(is_of_entities(name, flight) for flight in opened)]
    extra = _extra_panels(opened, [name for name in asked if name not in crowds])
    series = [charts.series(standard_view(flight)) for flight in opened]
    usual = [p for p in charts.panels if any(_has(flight, p.column) for flight in opened)]
    panels, across = (*usual, *extra), (len(charts.panels) + 1) // 2
    rules = list(dict.fromkeys(r.name for f in opened for r in rules_of(f.mission) if r.always))
    down = -(-(len(panels) + len(rules) + len(crowds)) // across)
    with styled():
        figure = Chart(figsize=(12, 4.2 + 2.4 * down), layout="constrained")
        grid = figure.add_gridspec(1 + down, across, height_ratios=(1.7, *[1] * down))
        _draw_paths(figure.add_subplot(grid[0, :]), opened, names)
        for index, panel in enumerate(panels):
            stored = panel in extra or all(_declares(flight, panel.column) for flight in opened)
            own = [flight.outline for flight in opened] if stored else series
            _draw_panel(figure.add_subplot(grid[across + index]), panel, opened, own)
        for index, name in enumerate(rules, across + len(panels)):
            _draw_rule(figure.add_subplot(grid[index]), name, opened)
        for index, name in enumerate(crowds, across + len(panels) + len(rules)):
            draw_entities(figure.add_subplot(grid[index]), name, opened)
        if output is not None:
            write_bytes(output, encoded(figure, suffix))
    return figure


class Chart(Figure):
    """A figure that a notebook shows, even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        with styled():
            return encoded(self, ".png")


def _draw_rule(axes: Axes, name: str, flights: Sequence[Flight]) -> None:
    """Chart an `always` rule's room, which is below 0 where it is broken."""
    for index, flight in enumerate(flights):
        for rule in (rule for rule in rules_of(flight.mission) if rule.name == name):
            for t, room in (block for block in rooms(flight, rule) if len(block[0])):
                starts = np.flatnonzero(np.diff(t, prepend=-1.0))
                least = margins_of(np.minimum.reduceat(room, starts))
                axes.plot(t[starts], least, color=COLOURS[index % len(COLOURS)], linewidth=1.3)
            axes.set_title(
                shorten(printable(f"{name}: {rule.text}"), _LONGEST_TITLE + 10, placeholder=" …")
            )
    axes.axhline(0.0, color=LIMIT, linewidth=0.9, linestyle=":")
    axes.set(xlabel="t (s)", ylabel="room")


def _declares(flight: Flight, name: str) -> bool:
    return flight.mission.for_engine and name in flight.arrays


def _has(flight: Flight, name: str) -> bool:
    """Whether a flight gets this usual panel. An engine gets none for a column that it lacks."""
    return not flight.mission.for_engine or name in flight.arrays


def _extra_panels(flights: Sequence[Flight], names: Sequence[str]) -> list[ChartPanel]:
    """Return panels for the named columns, for optional ones, and for any that has a limit."""
    columns = {column.name: column for flight in flights for column in flight.columns}
    for name in names:
        owner = next((flight for flight in flights if name in flight.arrays), flights[0])
        check_one_value(owner, name, "--column")
    core = _core_columns(flights[0].mission.kind)
    added = [c for c in columns.values() if c.name not in core]
    shown = ("signal", "extra") if flights[0].origin.source == "game" else ("signal",)
    chosen = [
        *(names or [c.name for c in added if c.role in shown][:_SIGNALS_SHOWN]),
        *(c.name for c in added if c.declared),
        *(limit.measure for flight in flights for _, limit, _ in limits_of(flight.mission)),
    ]
    usual = [panel.column for panel in CHARTS[flights[0].mission.kind].panels]
    return [
        ChartPanel(printable(name)[:_LONGEST_TITLE], name, wraps=columns[name].wraps)
        for name in dict.fromkeys(chosen)
        if name in columns and name not in usual
    ][: 2 * MAX_EXTRA_PANELS]


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def encoded(figure: Figure, suffix: str) -> bytes:
    buffer = io.BytesIO()
    metadata = {"Date": None} if suffix == ".svg" else None
    figure.savefig(buffer, format=suffix[1:], dpi=120, metadata=metadata)
    data = buffer.getvalue()
    # A clip's id is a hash of its exact place, whose last digits the layout's solver varies.
    for count, name in enumerate(re.findall(rb'<clipPath id="(\w+)"', data)):
        for form in (b'id="%b"', b'"url(#%b)"'):
            data = data.replace(form % name, form % (b"clip%d" % count))
    return data


def _draw_paths(axes: Axes, flights: Sequence[Flight], names: Sequence[str]) -> None:
    lines, charts = [], CHARTS[flights[0].mission.kind]
    own_units = flights[0].origin.source == "game"
    draw_tracks(axes, flights[0])
    axes.yaxis.set_inverted(y_points_down(flights[0]))
    flights = list(map(standard_view, flights))
    for index, flight in enumerate(flights):
        colour, style = COLOURS[index % len(COLOURS)], "--" if index % 2 else "-"
        lines += axes.plot([], [], color=colour, linewidth=1.6, linestyle=style)
        paths = charts.paths(flight)
        for x, y in ((path["x"], path["y"]) for path in paths):
            axes.plot(x, y, color=colour, linewidth=1.6 / len(paths) ** 0.4, linestyle=style)
            axes.plot(x[0], y[0], "o", color=colour, markersize=4, markerfacecolor="white")
            end = "X" if flight.reasons else "o"
            axes.plot(x[-1], y[-1], end, color=colour, markersize=7 if len(paths) == 1 else 3)
    if not own_units:
        charts.scenery(axes, flights)
    labels = [
        f"{printable(name)[-60:]}: {f.outcome}" for name, f in zip(names, flights, strict=True)
    ]
    axes.legend(lines[:_MOST_LABELS], labels[:_MOST_LABELS], loc="best", frameon=False)
    axes.set(
        title="Path", xlabel="x" if own_units else "x (m)", ylabel="y" if own_units else "y (m)"
    )


def _draw_panel(
    axes: Axes, panel: ChartPanel, flights: Sequence[Flight], series: Sequence[Frames]
) -> None:
    columns = (c for flight in flights for c in flight.columns if c.name == panel.column)
    column = next(columns, Column(unit=panel.unit))
    for index, own in enumerate(series):
        steps = (
            "steps-post" if column.role not in ("state", "extra") or column.labels else "default"
        )
        colour, values = COLOURS[index % len(COLOURS)], own.get(panel.column, own["t"] * np.nan)
        t = own["t"]
        if panel.wraps:
            jumps = np.flatnonzero(np.abs(np.diff(values)) > 180.0) + 1
            t, values = np.insert(t, jumps, t[jumps]), np.insert(values, jumps, np.nan)
        axes.plot(t, values, color=colour, linewidth=1.3, drawstyle=steps)
    if all(np.isnan(own.get(panel.column, np.nan)).all() for own in series):
        axes.text(0.5, 0.6, "no data", ha="center", transform=axes.transAxes)
        axes.set_xlim(0.0, max(own["t"][-1] for own in series))
    (low, high), words = axes.get_ylim(), []
    flights = [each for each in flights if each.origin.source != "game"]  # whose units are its own
    found = (n for f in flights for n, on, _ in limits_of(f.mission) if on.measure == column.name)
    marks = [(key, "limit {:g}", 0.0) for key in dict.fromkeys((panel.limit, *found))]
    for key, label, start in (*marks, (panel.last_limit, "{:g} at the end", 0.85)):
        signs = (1,) if key.startswith("min_") else panel.signs
        limits: set[Any] = {getattr(getattr(f.mission, "limits", None), key, None) for f in flights}
        for limit in sorted(limits - {None}):
            for sign in signs if limit < 1e15 else ():  # more would overflow the axis
                axes.axhline(sign * limit, start, color=LIMIT, linewidth=0.9, linestyle=":")
            words.append(label.format(limit) if len(limits) == 1 else "limits")
    axes.set_title("limits" if "limits" in words else ", ".join(words), loc="right", color=LIMIT)
    if axes.get_ylim()[1] - axes.get_ylim()[0] > 1e3 * max(high - low, 1.0):
        axes.set_ylim(low, high)  # a limit set out of reach must not flatten the curve
    if column.labels:
        axes.set_yticks(range(len(column.labels)), list(map(printable, column.labels)))
    unit = "" if f"{column.unit})" in panel.title else printable(column.unit)
    axes.set(title=f"{panel.title} ({unit})" if unit else panel.title, xlabel="t (s)")


def _core_columns(kind: str) -> list[str]:
    return [column.name for column in kind_named(kind).columns if not column.needs]
