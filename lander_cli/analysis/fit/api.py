"""`fit`: the values of some mission keys that best reproduce recorded flights."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from math import inf, nextafter
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from lander_cli.analysis.causes.cause import rounded
from lander_cli.analysis.fit.estimation import Estimation, FreeKey
from lander_cli.analysis.fit.recording import Recording
from lander_cli.errors import LanderError, quoted, suggest, suppress_warnings, warn
from lander_cli.files import PathLike, check_outputs, suffix_of, write_bytes
from lander_cli.flight.discovery import Sources, as_sources, find_sources, label_of
from lander_cli.flight.reader import as_flight
from lander_cli.missions.layers import overlaid
from lander_cli.missions.loader import change_mission
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.missions.schema import all_keys, has_key
from lander_cli.missions.toml_writer import toml_text
from lander_cli.missions.values import value_at
from lander_cli.model.settings import Mission

MAX_FLIGHTS, MAX_KEYS = 200, 20
_POOR = 0.05  # an error of this share of a column's spread is worth a warning


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float | None  # one standard error; None for a key that is undetermined


@dataclass(frozen=True)
class Residual:
    """The error left in one column."""

    rms: float
    largest: float
    unit: str


@dataclass(frozen=True)
class Fit:
    fitted: Mapping[str, Estimate]
    undetermined: tuple[str, ...]
    residuals: Mapping[str, Residual]
    flights: int
    converged: bool

    def summary(self) -> dict[str, Any]:
        """Return the fit as `--json` prints it."""
        return asdict(self)


def fit(
    flights: Sources,
    *,
    free: str | Sequence[str],
    output: PathLike | None = None,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    only: Sequence[str] | None = None,
) -> Fit:
    """Find the values of some mission keys under which lander best reproduces recorded flights.

    Args:
        flights: A flight, a file or a folder, or several of them.
        free: The dotted keys to fit. Each gets one value for all of the flights.
        output: A `.toml` file for the result, which `--config` then reads.
        overrides: Mission keys to change first: a mapping of dotted keys, or "KEY=VALUE" texts.
            The search for a free key starts from its value here.
        config: A partial mission file, applied before `overrides`.
        only: Globs; only flights whose path, or a tail of it, matches one are taken.
    """
    names = list(dict.fromkeys([free] if isinstance(free, str) else free))
    if not 1 <= len(names) <= MAX_KEYS:
        remedy = f"Name 1 to {MAX_KEYS} keys, such as physics.gravity."
        raise LanderError(f"names {len(names)} keys", "--free", remedy)
    sources, changes = find_sources(as_sources(flights), only), Overrides(overrides, config)
    if len(sources) > MAX_FLIGHTS:
        cause = f"{len(sources):,} flights are over the limit of {MAX_FLIGHTS}"
        raise LanderError(cause, "fit", "Choose some with --only.")
    if output is not None:
        suffix_of(output, [".toml"])
        beside = [path.with_suffix(".toml") for path in sources if isinstance(path, Path)]
        check_outputs([output], [config, *sources, *beside])

    with suppress_warnings():
        recordings = [Recording(as_flight(s), label_of(s), changes, names) for s in sources]
        keys = [_free_key(recordings[0].mission, name) for name in names]
        starts = Overrides({key.name: key.start for key in keys}, option="--free")
        for recording in recordings:  # refuses a key that a flight lacks, or that has no effect
            change_mission(recording.mission, starts)
        result, late = _solved(recordings, keys), False
        if any(recording.flight.origin.source == "import" for recording in recordings):
            other = _solved([recording.a_row_earlier() for recording in recordings], keys)
            late = _is_far_closer(other, result)
            result = other if late else result
    if late:
        warn(
            "each row's controls are taken for those that led to it, which fits far better; "
            "replay and verify take them to act from that row on"
        )
    _warn_of(result, recordings)
    if output is not None:
        write_bytes(output, _config(result, changes, recordings[0].mission).encode())
    return result


def _free_key(mission: Mission, key: str) -> FreeKey:
    settings, where = type(mission), f"--free: {quoted(key)}"
    outer, _, name = key.rpartition(".")
    table = value_at(mission, outer) if outer else mission
    if not has_key(settings, key):
        raise LanderError("unknown key", where, suggest(key, dict(all_keys(settings))))
    if table is None:
        raise LanderError(f"the mission has no {outer}", where, "Give its keys with --set.")
    field = getattr(type(table), "model_fields", {}).get(name)
    schema = TypeAdapter(field.rebuild_annotation()).json_schema() if field else {}
    schema = schema.get("anyOf", [schema])[0]
    if schema.get("type") != "number" or outer == "sim":
        remedy = "Name a key that varies smoothly, such as physics.gravity."
        raise LanderError("cannot be fitted", where, remedy)
    low = schema.get("minimum", nextafter(schema.get("exclusiveMinimum", -inf), inf))
    high = schema.get("maximum", nextafter(schema.get("exclusiveMaximum", inf), -inf))
    if (start := getattr(table, name)) is None and not low <= 0.0 <= high:
        raise LanderError("has no value to start from", where, "Give a guess with --set.")
    # The optimiser scales its steps by the distance to a bound, so a far one must not count.
    return FreeKey(key, start or 0.0, low if low > -1e5 else -inf, high if high < 1e5 else inf)


def _solved(recordings: Sequence[Recording], keys: Sequence[FreeKey]) -> Fit:
    estimation = Estimation(recordings, keys)
    estimation.solve()
    errors = estimation.standard_errors()
    fitted = {
        name: Estimate(rounded(value, max(0.02 * (error or 0.0), 1e-9 * abs(value))), error)
        for (name, value), error in zip(estimation.values().items(), errors.values(), strict=True)
    }
    units = {c.name: c.unit for recording in estimation.recordings for c in recording.columns}
    residuals = {
        name: Residual(float(np.sqrt(np.square(left).mean())), float(abs(left).max()), units[name])
        for name, left in estimation.errors().items()
        if len(left)
    }
    undetermined = tuple(name for name, error in errors.items() if error is None)
    return Fit(fitted, undetermined, residuals, len(estimation.recordings), estimation.converged)


def _misfit(result: Fit, recordings: Sequence[Recording]) -> list[str]:
    """Return the columns that are left with a large error."""
    return [
        name
        for name, left in result.residuals.items()
        if left.rms > 1e-6 + _POOR * max(np.nanstd(r.values.get(name, 0.0)) for r in recordings)
    ]


def _is_far_closer(one: Fit, other: Fit) -> bool:
    """Whether the errors left are under half of the other's, in the geometric mean."""
    ratios = [(r.rms + 1e-6) / (other.residuals[n].rms + 1e-6) for n, r in one.residuals.items()]
    return geometric_mean(ratios) < 0.5


def _warn_of(result: Fit, recordings: Sequence[Recording]) -> None:
    if not result.converged:
        warn("the search stopped before it settled; start nearer, with --set")
    if any("throttle" in (recording.flight.origin.derived) for recording in recordings):
        warn(
            "the throttle was derived under the mission's own physics, so the fit leans towards "
            "that physics, and its errors are too small"
        )
    if poor := _misfit(result, recordings):
        warn(
            f"no values of these keys reproduce {', '.join(poor)} well, so they may be making up "
            "for something else; free more keys, or check the mission and the controls"
        )


def _config(result: Fit, changes: Overrides, mission: Mission) -> str:
    """Return the fitted keys, after the overrides that they were fitted under."""
    given: dict[str, Any] = {}
    fitted = Overrides({name: estimate.value for name, estimate in result.fitted.items()})
    for layer in (*changes.layers(type(mission)), *fitted.layers(type(mission))):
        given = overlaid(given, layer.values)
    notes = {}
    for name, estimate in result.fitted.items():
        notes[name] = "undetermined" if estimate.error is None else f"± {estimate.error:.2g}"
    return toml_text(given, "Written by `lander fit`. Pass it to --config.", notes)
