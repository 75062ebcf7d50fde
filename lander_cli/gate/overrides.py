"""Options for flights of several kinds at once, where a key or a column may belong to only some.

The flights of every shard count, so that sharding changes no result. They are opened only until
each such name has found one.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from lander_cli.errors import LanderError
from lander_cli.flight.divergence import names_in
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import IsSweep, as_flight
from lander_cli.flight.tolerance import SharedTolerance, Tolerance
from lander_cli.missions.overrides import Overrides
from lander_cli.missions.schema import has_key
from lander_cli.model.settings import Mission
from lander_cli.physics import KINDS, kind_named


def overrides_by_kind(changes: Overrides, found: Iterable[Flight | Path]) -> Overrides:
    """Let a flight pass over a key that its kind lacks, if one of the others has it."""
    kinds = [kind_named(name).settings for name in KINDS] if changes else []
    owners = {key: [k for k in kinds if has_key(k, key)] for key in changes.given_keys()}
    partial = {key for key, having in owners.items() if 0 < len(having) < len(kinds)}
    unclaimed, contents = set(partial), _contents(found)
    while unclaimed and (each := next(contents, None)):
        unclaimed = {key for key in unclaimed if type(each[0]) not in owners[key]}
    return changes.skipping_unknown(partial - unclaimed)


def tolerance_by_kind(tolerance: Tolerance, found: Iterable[Flight | Path]) -> Tolerance:
    """Let a flight pass over a column that it lacks, if one of the others has it."""
    unclaimed, contents = tolerance.names, _contents(found)
    while unclaimed and (each := next(contents, None)):
        unclaimed.difference_update(each[1])
    elsewhere = tuple(sorted(tolerance.names - unclaimed))
    return SharedTolerance(tolerance.atol, tolerance.rtol, tolerance.ignored, elsewhere)


def _contents(found: Iterable[Flight | Path]) -> Iterator[tuple[Mission, Collection[str]]]:
    """Yield the mission and the columns of each flight or sweep that can be opened."""
    for source in found:
        with suppress(LanderError):  # it is reported when its turn comes
            try:
                flight = as_flight(source)
                yield flight.mission, names_in(flight)
            except IsSweep:
                from lander_cli.comparison.sweeps import column_names
                from lander_cli.sweeps.stored import StoredSweep

                sweep = StoredSweep.open(Path(str(source)))
                yield sweep.mission, column_names(sweep)
