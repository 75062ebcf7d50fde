"""The clue in one failed result of `verify` or `diff`: first what is known, and then the rest."""

from dataclasses import replace

from lander_cli.analysis.causes.cause import MOTION, SETTING, Cause
from lander_cli.analysis.causes.clues import Clue, clue_for
from lander_cli.analysis.causes.evidence import with_settings
from lander_cli.analysis.causes.settings import JUDGING, setting_causes
from lander_cli.backends.resimulator import Resimulator, can_refly
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.differences import ControlsChanged, FileChanged
from lander_cli.comparison.flights import compare_flights, flips
from lander_cli.comparison.missions import changed_keys
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import Tolerance
from lander_cli.missions.overrides import Overrides
from lander_cli.missions.values import value_at

_MOST_KEYS = 32  # that are left out one by one


def verified_clue(
    comparison: Comparison,
    stored: Flight,
    actual: Flight,
    resimulator: Resimulator,
    tolerance: Tolerance,
) -> Clue:
    """If the mission changed, replay the old one too, to see whether the physics also did."""
    stale = comparison.status == "stale"
    given = dict.fromkeys(resimulator.changes.given_keys())
    keys = [k for k in given if value_at(stored.mission, k) != value_at(actual.mission, k)]
    if stale:
        known = _stale_causes(comparison, stored, actual)
        known += setting_causes(
            [k for k in keys if k not in {c.name for c in known}], stored, actual
        )
    else:
        if not keys and stored.mission is not actual.mission:
            keys = [moved.name for moved in changed_keys(stored.mission, actual.mission)]
        known = setting_causes(keys, stored, actual)
    if not known:
        return clue_for(comparison, stored, actual, tolerance)
    try:
        with suppress_warnings():
            plain = resimulator.replay_unchanged(stored)
    except LanderError:  # the overrides are what lets it fly
        return Clue(tuple(replace(cause, untested=(MOTION,)) for cause in known))
    if actual is stored:  # nothing could be flown under the new mission
        needed = [replace(cause, untested=(MOTION,)) for cause in known]
    elif _alike(plain, actual):
        needed = []
    else:
        needed = _needed(known, stored, actual, resimulator)
    if not (unchanged := compare_flights(comparison.path, stored, plain, tolerance)).passed:
        clue = clue_for(unchanged, stored, plain, tolerance)
        return replace(clue, known=tuple(needed))
    # No frame and no outcome changed. It fails for being judged by other keys, or for being stale.
    judging = [cause for cause in known if cause.name.partition(".")[0] in JUDGING]
    idle = [replace(cause, detail=cause.detail or "the flight is the same") for cause in known]
    return Clue(tuple(needed or judging or idle))


def compared_clue(
    comparison: Comparison, expected: Flight, actual: Flight, tolerance: Tolerance
) -> Clue:
    """Nothing may be simulated here, so each flight is held against its own mission's law."""
    clue = clue_for(comparison, expected, actual, tolerance)
    return with_settings(clue, comparison, expected, actual) if comparison.changed_keys else clue


def _needed(
    settings: list[Cause], stored: Flight, actual: Flight, resimulator: Resimulator
) -> list[Cause]:
    """Leave out each setting without which the others still give the new flight."""
    for cause in settings if len(settings) <= _MOST_KEYS else ():
        if not (rest := [each for each in settings if each is not cause]):
            break
        keys = {each.name: value_at(actual.mission, each.name) for each in rest}
        try:
            with suppress_warnings():
                without = Resimulator(Overrides(keys), resimulator.backend)
                flight = without.refly(stored) if can_refly(actual) else without.replay(stored)
        except LanderError:  # they make no sense without it
            continue
        if _alike(flight, actual):
            settings = rest
    return settings


def _alike(a: Flight, b: Flight) -> bool:
    """Whether two flights have the same frames, events and outcome, and keep the same rules."""
    return (a.hash, a.events, a.reasons) == (b.hash, b.events, b.reasons) and not flips(a, b)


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
