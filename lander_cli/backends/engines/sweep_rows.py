"""The row of a sweep's table for a case that an engine flew."""

from dataclasses import replace
from typing import Any

import numpy as np

from lander_cli.backends.built_in import sweep_support_of, tally_of
from lander_cli.flight.engine_kind import shared_with, standard_events, standard_frames
from lander_cli.flight.model import Flight
from lander_cli.model.schema import Frames
from lander_cli.model.settings import Mission
from lander_cli.physics import kind_named
from lander_cli.physics.fleet import SweepSupport, Tally
from lander_cli.physics.kind import Kind


def engine_support(mission: Mission, kind: Kind[Any]) -> SweepSupport:
    """An engine flies one case at a time, to any outcome. Its own columns get percentiles."""
    support = sweep_support_of(mission)
    spreads = (*support.spreads, *(f"end_{name}" for name in _own_states(mission, kind)))
    return replace(support, outcomes=kind.outcomes, spreads=spreads, can_batch=lambda *_: False)


def engine_tally(mission: Mission, kind: Kind[Any], flight: Flight | None) -> Tally:
    """Measure the flight as lander would, and put its own verdict in place of lander's."""
    base = kind_named(mission.kind)
    if flight:
        frames = standard_frames(base, flight.columns, flight.arrays, flight.outcome)
        tally = tally_of(mission, frames, standard_events(base, flight.columns, flight.events))
    else:
        tally = tally_of(mission, None, ())
    last: Frames = flight.rows_of(-1) if flight else {}
    ends = {f"end_{name}": last.get(name, np.zeros(1)) for name in _own_states(mission, kind)}
    columns = {**tally.columns, **ends}
    columns.pop("on_pad", None)  # only the engine knows where its pads are
    if flight is None:
        return tally._replace(columns=columns)
    measured: dict[str, Any] = {f"margin_{check.name}": check.margin for check in flight.checks}
    measured["miss_distance"] = (flight.touchdown or {}).get("miss_distance")
    for name in columns:
        if name.startswith("margin_") or name == "miss_distance":
            columns[name] = np.array([measured.get(name)], np.float64)
    # The table joins reasons with commas.
    broken = {reason.replace(", ", "; "): np.ones(1, bool) for reason in flight.reasons}
    return Tally(np.array([kind.outcomes.index(flight.outcome)]), broken, columns, tally.slack)


def _own_states(mission: Mission, kind: Kind[Any]) -> list[str]:
    """Return the state columns that the engine has, and lander does not."""
    shared = [column.name for column in shared_with(kind_named(mission.kind), kind.columns)]
    return [c.name for c in kind.columns if c.role == "state" and c.name not in shared]
