"""`fit`: the values of some mission keys that best reproduce recorded flights."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lander_cli.analysis.causes.cause import rounded
from lander_cli.analysis.fit.keys import FreeKey, free_key
from lander_cli.analysis.fit.leftover import rms
from lander_cli.analysis.fit.recording import Recording, check_fittable
from lander_cli.analysis.fit.trial import Trial
from lander_cli.errors import LanderError, suppress_warnings, warn
from lander_cli.files import PathLike, check_outputs, suffix_of, write_bytes
from lander_cli.flight.discovery import Sources, as_sources, find_sources, label_of
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import as_flight
from lander_cli.missions.layers import overlaid
from lander_cli.missions.loader import change_mission
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.missions.toml_writer import toml_text
from lander_cli.model.settings import Mission

MAX_FLIGHTS, MAX_KEYS = 200, 20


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
class Misfit:
    """A column that is not reproduced, in the flight where it is furthest off."""

    flight: str
    rms: float
    allowed: float


@dataclass(frozen=True)
class Fit:
    passed: bool  # whether the flights are reproduced; if not, `fitted` is empty
    fitted: Mapping[str, Estimate]
    undetermined: tuple[str, ...]
    misfits: Mapping[str, Misfit]
    residuals: Mapping[str, Residual]
    flights: int
    converged: bool
    missing: Mapping[str, Estimate]  # terms that the flights show, and that would bias the values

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

    If no values reproduce them, or only by making up for a term that is `missing`, the result has
    not `passed`, holds none, and is not written.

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

    if find_spec("scipy") is None:
        raise LanderError("needs SciPy", "fit", 'In a clone of lander: pip install ".[fit]"')
    from lander_cli.analysis.fit.rivals import doubts_on
    from lander_cli.analysis.fit.search import best_trial

    with suppress_warnings():
        recordings, keys = _prepared([(as_flight(s), label_of(s)) for s in sources], changes, names)
        trial = best_trial(recordings, keys)
        fixed = {*names, *changes.given_keys()}
        errors, terms, unsettled = doubts_on(trial, fixed) if trial.reproduced else ([], {}, ())
        missing = {name: Estimate(*found) for name, found in terms.items()}
        result = _result(trial, [] if missing else errors, missing)
    if result.passed:
        _warn_of(trial, late=trial.recordings is not recordings)
        if unsettled:
            warn(
                f"the errors are wider since the flights cannot rule out {' or '.join(unsettled)}; "
                "--set any of those that you know, even to 0"
            )
        if output is not None:
            write_bytes(output, _config(result, changes, recordings[0].mission).encode())
    return result


def _prepared(
    flights: Sequence[tuple[Flight, str]], changes: Overrides, names: Sequence[str]
) -> tuple[list[Recording], list[FreeKey]]:
    for flight, label in flights:
        check_fittable(flight, label)
    missions = [change_mission(flight.mission, changes) for flight, _ in flights]
    rate = max(mission.sim.rate for mission in missions)
    keys = [free_key(missions[0], name, rate) for name in names]
    # This refuses a key that a flight lacks, or that has no effect.
    guess = Overrides({key.name: key.start for key in keys}, option="--free")
    fixed = {*names, *changes.given_keys()}
    recordings = [
        Recording(flight, label, change_mission(mission, guess), fixed)
        for (flight, label), mission in zip(flights, missions, strict=True)
    ]
    return recordings, keys


def _result(trial: Trial, errors: Sequence[float | None], missing: Mapping[str, Estimate]) -> Fit:
    """Describe a trial. Without errors, it gives no values."""
    fitted = {
        key.name: Estimate(rounded(value, max(0.02 * (error or 0.0), 1e-9 * abs(value))), error)
        for key, value, error in zip(trial.keys, trial.values.tolist(), errors, strict=False)
    }
    units = {c.name: c.unit for recording in trial.recordings for c in recording.columns}
    residuals = {
        name: Residual(rms(trial.column(name)), float(abs(trial.column(name)).max()), unit)
        for name, unit in units.items()
    }
    misfits: dict[str, Misfit] = {}
    for recording, leftovers in zip(trial.recordings, trial.leftovers, strict=True):
        for name, left in leftovers.items():
            if not left.reproduced and (name not in misfits or left.rms > misfits[name].rms):
                misfits[name] = Misfit(recording.label, left.rms, left.allowed)
    undetermined = tuple(name for name, estimate in fitted.items() if estimate.error is None)
    passed, count = not (misfits or missing), len(trial.recordings)
    return Fit(passed, fitted, undetermined, misfits, residuals, count, trial.converged, missing)


def _warn_of(trial: Trial, late: bool) -> None:
    if late:
        warn(
            "each row's controls are taken for those that led to it, which fits better; "
            "replay and verify take them to act from that row on"
        )
    if not trial.converged:
        warn("the search stopped before it settled; start nearer, with --set")
    if derived := [each for each in trial.recordings if "throttle" in each.flight.origin.derived]:
        warn(
            f"{derived[0].label}: the throttle was derived under the mission's own physics, "
            "so it cannot measure a key that moves the craft"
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
