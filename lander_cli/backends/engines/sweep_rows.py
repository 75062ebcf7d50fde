"""The row of a sweep's table for a case that an engine flew."""

import hashlib
import json
from collections import Counter
from dataclasses import asdict, replace
from math import fsum
from typing import Any

import numpy as np

from lander_cli.backends.built_in import sweep_support_of, tally_of
from lander_cli.flight.arrow import Hasher
from lander_cli.flight.engine_kind import shared_with, standard_events, standard_frames
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import EngineRun
from lander_cli.model.schema import Frames
from lander_cli.model.settings import Mission, enforced_limits
from lander_cli.numerics.jit import Floats
from lander_cli.physics import kind_named
from lander_cli.physics.fleet import SweepSupport, Tally
from lander_cli.physics.kind import Kind
from lander_cli.rules.mission_rules import NOT_JUDGED

RECORD = "record"  # a column of the table
_DIGITS = 12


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
    columns[RECORD] = np.array([_record_of(flight) if flight else ""], object)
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
    limits = [check for check in flight.rules if check.name in enforced_limits(mission)]
    broken |= {c.name + NOT_JUDGED: np.ones(1, bool) for c in limits if c.passed is None}
    outcome, kept = kind.outcomes.index(flight.outcome), all(check.passed for check in limits)
    return Tally(np.array([outcome]), broken, columns, tally.slack, kept)


def _record_of(flight: Flight) -> str:
    """Sum up as JSON all that the engine said, which the other columns do not hold."""
    said = asdict(flight.origin.engine or EngineRun())
    columns = {
        column.name: {
            "unit": column.unit,
            "digest": Hasher([column]).add(flight.arrays).hexdigest()[:_DIGITS],
            "type": column.summary()["type"],
        }
        | (_spread(flight.arrays[column.name]) if column.dtype == "float64" else {})
        for column in flight.columns
    }
    columns |= {name: {"digest": each} for name, each in flight.entities.index.digests.items()}
    last = flight.row(-1)
    for column in (column for column in flight.columns if column.role == "extra"):
        columns[column.name]["end"] = last[column.name]
    record = {
        "columns": columns,
        "controls": {name: ends for name, *ends in said.pop("controls")},
        "events": {
            "counts": Counter(event.name for event in flight.events),
            "frames": _digest([(e.name, e.frame) for e in flight.events]),
        },
        "engine": said | {"ground": _digest(said["ground"]), "notes": None},
    }
    return json.dumps(record, separators=(",", ":"))


def _spread(values: Floats) -> dict[str, Any]:
    """Return numbers that stay within any tolerance that every value does, as no digest can.

    The mean has uneven weights, so that two changes do not cancel.
    """
    rows = np.flatnonzero(~np.isnan(values))
    known, weights = values[rows], 1024.0 + rows * 2_654_435_761 % 1021
    return {
        "rows": _digest(rows.tolist()) if len(rows) < len(values) else len(rows),
        "least": float(known.min()) if len(rows) else None,
        "greatest": float(known.max()) if len(rows) else None,
        "mean": fsum((known * weights).tolist()) / max(fsum(weights.tolist()), 1.0),
    }


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:_DIGITS]


def _own_states(mission: Mission, kind: Kind[Any]) -> list[str]:
    """Return the state columns that the engine has, and lander does not."""
    shared = [column.name for column in shared_with(kind_named(mission.kind), kind.columns)]
    return [c.name for c in kind.columns if c.role == "state" and c.name not in shared]
