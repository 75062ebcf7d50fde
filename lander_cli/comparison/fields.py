"""Compares all that two flights hold besides their frames, field by field.

It walks the document that a flight file stores, so a new field is compared by itself. Only what is
named here is treated otherwise.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, fields
from itertools import islice
from typing import Any

from lander_cli.comparison.differences import FieldChanged
from lander_cli.flight.alignment import tick_alike
from lander_cli.flight.header import Header
from lander_cli.flight.model import Flight
from lander_cli.flight.tolerance import Tolerance
from lander_cli.missions.layers import brief
from lander_cli.model.settings import Mission, setting
from lander_cli.model.verdict import Verdict

MOST_FIELDS = 6  # that one comparison names
Place = tuple[str, ...]
Change = tuple[Place, Any, Any]
_VERDICT = [field.name for field in fields(Verdict)]


def changed_fields(before: Any, after: Any, place: Place = ()) -> Iterator[Change]:
    """Yield each value that differs, types included. Tables are entered, and arrays are not."""
    if isinstance(before, Mapping) or isinstance(after, Mapping):
        old, new = (side if isinstance(side, Mapping) else {} for side in (before, after))
        for key in {**old, **new}:
            yield from changed_fields(old.get(key), new.get(key), (*place, str(key)))
        if not (old or new) and type(before) is not type(after):
            yield place, before, after
    elif not _same(before, after):
        yield place, before, after


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return not any(changed_fields(a, b))
    kinds = (float if isinstance(side, float) else type(side) for side in (a, b))
    return bool(a == b) and len(set(kinds)) == 1


def as_differences(changes: Iterator[Change]) -> list[FieldChanged]:
    def shown(value: Any) -> Any:
        return value if value is None or type(value) in (float, str) else brief(value)

    return [FieldChanged(at, shown(a), shown(b)) for at, a, b in islice(changes, MOST_FIELDS)]


def judgement_of(mission: Mission, limits: bool) -> dict[str, Any]:
    """Return the keys that say how a flight is judged. Most limits also show in its verdict."""
    keys = {"expect": mission.expect, "score": mission.score}
    if limits:
        keys["limits"] = setting(mission, "limits").model_dump(exclude={"enforced"})
    return keys


def is_close(tolerance: Tolerance, name: str, before: Any, after: Any, wraps: bool = False) -> bool:
    """Whether two values that differ are within the bounds of the column that has this name."""
    if name in tolerance.ignored:
        return True
    if not (isinstance(before, float) and isinstance(after, float)):
        return False
    (atol, rtol), error = tolerance.bounds(name), abs(after - before)
    return (min(error, abs(360.0 - error)) if wraps else error) <= atol + rtol * abs(before)


def field_changes(
    expected: Flight, actual: Flight, tolerance: Tolerance, close: bool, judged_alike: bool
) -> list[FieldChanged]:
    """`close` is whether the frames are, and `judged_alike` whether their rules must agree."""
    identical = expected.hash == actual.hash
    missions = [
        judgement_of(f.mission, not identical) if judged_alike else {} for f in (expected, actual)
    ]
    if identical and _bare(expected) == _bare(actual) and missions[0] == missions[1]:
        return []
    ours, theirs = _record(expected.header), _record(actual.header)
    one_backend = (
        len({(f.mission.for_engine, bool(f.origin.engine)) for f in (expected, actual)}) == 1
    )
    alike = one_backend and tick_alike(expected, actual)
    if not identical:
        # The verdict follows the frames, which may move within the tolerance. So it is the stored
        # frames that must still give the stored verdict.
        again = _record((expected.judged(expected.mission) if close else expected).header)
        theirs |= {
            key: again[key] for key in _VERDICT if not (key == "reasons" and alike and close)
        }
    if expected.outcome != actual.outcome:  # which is a flip, and changes all of the verdict
        theirs |= {key: ours[key] for key in _VERDICT}
    for name in ours["checks"].keys() ^ theirs["checks"].keys():  # one line, not one for each key
        for side in (ours, theirs):
            side["checks"][name] = {"limit": (side["checks"].get(name) or {}).get("limit")}
    names = [[event.name for event in flight.events] for flight in (expected, actual)]
    if names[0] != names[1] or not tick_alike(expected, actual) or not (close or ours["engine"]):
        theirs["events"] = ours["events"]
    if not alike:
        theirs |= {key: ours[key] for key in ("columns", "controls", "engine")}
    wraps = {column.name for column in expected.columns if column.wraps}

    def counts(place: Place, before: Any, after: Any) -> bool:
        match place:
            case ("columns" | "controls", name, *_):  # the frames show one that comes or goes
                both = name in expected.arrays and name in actual.arrays
                return both and name not in tolerance.ignored
            case ("events", *_) if "events" in tolerance.ignored:
                return False
            case ("events", _, "t" as name) | ("events", _, "details", name):
                lacking = not one_backend and None in (before, after)
                return close and not (
                    lacking or is_close(tolerance, name, before, after, name in wraps)
                )
            case (part,) | ("mission" | "engine", part, *_):
                return part not in tolerance.ignored
        return True

    changes = changed_fields({"mission": missions[0], **ours}, {"mission": missions[1], **theirs})
    return as_differences(change for change in changes if counts(*change))


def _bare(flight: Flight) -> tuple[object, ...]:
    """Staleness looks after the mission, and after where the controls came from."""
    return tuple(
        {
            **flight.header._asdict(),
            "mission": None,
            "origin": flight.origin.engine,
            "entities": None,
        }.values()
    )


def _record(header: Header) -> dict[str, Any]:
    """Return the stored document, with each array of tables as a table by name."""
    record, said = header.findings(), header.origin.engine
    record["checks"] = {check.pop("name"): check for check in record["checks"]}
    # A text column's values are compared as text.
    record["columns"] = {c.pop("name"): c | {"labels": None} for c in record["columns"]}
    record["events"] = {f"{e.pop('name')} {n}": e for n, e in enumerate(record["events"], 1)}
    record["engine"] = asdict(said) if said else {}
    record["controls"] = {name: ends for name, *ends in record["engine"].pop("controls", ())}
    for doubled in ("engine_outcome", "notes"):  # the verdict and the frames have these
        record["engine"].pop(doubled, None)
    return record
