"""The clue in one failed result of `verify` or `diff`: first what is known, and then the rest."""

from dataclasses import replace

from lander_cli.analysis.causes.cause import SETTING, Cause
from lander_cli.analysis.causes.clues import Clue, clue_for
from lander_cli.analysis.causes.settings import can_matter, setting_causes
from lander_cli.backends.resimulator import Resimulator
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.differences import ControlsChanged, FileChanged
from lander_cli.comparison.flights import compare_flights
from lander_cli.comparison.missions import changed_keys
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import Tolerance
from lander_cli.missions.values import value_at


def verified_clue(
    comparison: Comparison,
    stored: Flight,
    actual: Flight,
    resimulator: Resimulator,
    tolerance: Tolerance,
) -> Clue:
    """If the mission changed, replay the old one too, to see whether the physics also did."""
    if comparison.status == "stale":
        known = _stale_causes(comparison, stored, actual)
    else:
        given = dict.fromkeys(resimulator.changes.given_keys())
        keys = [k for k in given if value_at(stored.mission, k) != value_at(actual.mission, k)]
        if not keys and stored.mission is not actual.mission:
            keys = [moved.name for moved in changed_keys(stored.mission, actual.mission)]
        keys = [key for key in keys if can_matter(key, comparison, stored, actual)] or keys
        known = setting_causes(keys, stored, actual)
    if not known:
        return clue_for(comparison, stored, actual, tolerance)
    try:
        with suppress_warnings():
            plain = resimulator.replay_unchanged(stored)
    except LanderError:  # the overrides are what lets it fly
        return Clue(tuple(replace(cause, exact=False) for cause in known))
    if (unchanged := compare_flights(comparison.path, stored, plain, tolerance)).passed:
        return Clue(tuple(known))
    if comparison.status != "stale" and (plain.hash, plain.outcome) == (
        actual.hash,
        actual.outcome,
    ):
        known = []
    clue = clue_for(unchanged, stored, plain, tolerance)
    return replace(clue, certain=(*known, *clue.certain))


def compared_clue(
    comparison: Comparison, expected: Flight, actual: Flight, tolerance: Tolerance
) -> Clue:
    """Nothing may be simulated here, so each flight is held against its own mission's law."""
    keys = [moved.name for moved in comparison.changed_keys]
    keys = [key for key in keys if can_matter(key, comparison, expected, actual)]
    clue = clue_for(comparison, expected, actual, tolerance)
    if not keys:
        return clue
    known = setting_causes(keys, expected, actual)
    if clue.sample:
        return Clue(tuple(known), clue.sample, changed_keys=tuple(keys))
    judged = [cause.term for cause in clue.certain] == ["verdict"]
    return Clue(tuple(replace(cause, exact=judged) for cause in known))


def _stale_causes(comparison: Comparison, stored: Flight, actual: Flight) -> list[Cause]:
    keys = [moved.name for moved in comparison.changed_keys]
    if any(value_at(stored.mission, key) != value_at(actual.mission, key) for key in keys):
        return setting_causes(keys, stored, actual)
    # Nothing was flown, or the mission reads the same and yet gives other controls.
    edits: list[ControlsChanged | FileChanged] = [
        *comparison.all(ControlsChanged),
        *comparison.all(FileChanged),
    ]
    if actual is not stored:
        return [Cause(SETTING, edit.key, detail="it now gives other controls") for edit in edits]
    return [
        *(Cause(SETTING, key.name, key.expected, key.actual) for key in comparison.changed_keys),
        *(
            Cause(SETTING, file.key, detail=f"{file.name} was {file.change}")
            for file in comparison.all(FileChanged)
        ),
    ]
