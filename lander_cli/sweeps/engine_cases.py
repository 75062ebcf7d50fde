"""The row of a sweep's table for a case that an engine flew."""

from dataclasses import replace
from typing import Any

import numpy as np

from lander_cli.backends.engine import Engine
from lander_cli.flight.engine_kind import shared_with, standard_events, standard_frames
from lander_cli.flight.model import Flight
from lander_cli.model.schema import Column, Event, Frames
from lander_cli.model.settings import Mission
from lander_cli.physics import kind_named
from lander_cli.physics.fleet import SweepSupport, Tally

ENGINE_FAULT = "engine"  # the reason of a case that is invalid because the engine failed on it


def own_columns(engine: Engine, mission: Mission) -> tuple[Column, ...]:
    """Return the state columns that the engine has, and lander does not."""
    engine.speaking(mission)
    if not mission.engine_protocol:
        return ()
    columns = engine.second.kind_for(mission).columns
    shared = [column.name for column in shared_with(kind_named(mission.kind), columns)]
    return tuple(c for c in columns if c.role == "state" and c.name not in shared)


def engine_support(
    support: SweepSupport, mission: Mission, own: tuple[Column, ...]
) -> SweepSupport:
    """An engine of protocol 2 may give any outcome. Its own columns get percentiles."""
    outcomes = kind_named(mission.kind).outcomes if mission.engine_protocol else support.outcomes
    spreads = (*support.spreads, *(f"end_{column.name}" for column in own))
    return replace(support, outcomes=outcomes, spreads=spreads)


def standard_rows(flight: Flight) -> tuple[Frames, tuple[Event, ...]]:
    """Return any flight's rows and events, in lander's own columns."""
    if flight.origin.protocol != 2:
        return flight.arrays, flight.events
    base = kind_named(flight.mission.kind)
    frames = standard_frames(base, flight.columns, flight.arrays, flight.outcome)
    return frames, standard_events(base, flight.columns, flight.events)


def overruled(
    tally: Tally,
    mission: Mission,
    flight: Flight | None,
    outcomes: tuple[str, ...],
    own: tuple[Column, ...],
) -> Tally:
    """Put the flight's own verdict in place of that which lander's rules gave its rows.

    There is no flight for an invalid case, whose row needs only the same columns.
    """
    last: Frames = flight.rows_of(-1) if flight else {}
    columns = {**tally.columns, **{f"end_{c.name}": last.get(c.name, np.zeros(1)) for c in own}}
    if mission.engine_protocol:  # only the engine knows where its pads are
        columns.pop("on_pad", None)
    if flight is None:
        return tally._replace(columns=columns)
    measured: dict[str, Any] = {f"margin_{check.name}": check.margin for check in flight.checks}
    measured["miss_distance"] = (flight.touchdown or {}).get("miss_distance")
    for name in columns:
        if name.startswith("margin_") or name == "miss_distance":
            columns[name] = np.array([measured.get(name)], np.float64)
    # The table joins reasons with commas.
    broken = {reason.replace(", ", "; "): np.ones(1, bool) for reason in flight.reasons}
    return Tally(np.array([outcomes.index(flight.outcome)]), broken, columns, tally.slack)
