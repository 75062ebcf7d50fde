"""Overrides for flights of several kinds at once, where a key may belong to only some."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lander_cli.batch.finding import find_sources
from lander_cli.errors import LanderError
from lander_cli.flight.flying import as_flight
from lander_cli.flight.record import Flight
from lander_cli.kinds import KINDS, kind_named
from lander_cli.missions.overrides import Overrides
from lander_cli.missions.schema import has_key


def shared_among(
    changes: Overrides, sources: Sequence[Flight | Path], only: Sequence[str] | None
) -> Overrides:
    """Let a flight pass over a key that its kind lacks, if one of the others has it.

    Those of every shard count, so that sharding changes no result. They are opened only until each
    such key has found one.
    """
    kinds = [kind_named(name).settings for name in KINDS] if changes else []
    owners = {key: [k for k in kinds if has_key(k, key)] for key in changes.given_keys()}
    partial = {key for key, having in owners.items() if 0 < len(having) < len(kinds)}
    homeless = set(partial)
    flights = []
    with suppress(LanderError):  # the command itself reports that there are none
        flights = find_sources(sources, only) if partial else []
    for source in flights:
        with suppress(LanderError):  # it is reported when its turn comes
            settings = as_flight(source).kind.settings
            homeless = {key for key in homeless if settings not in owners[key]}
        if not homeless:
            break
    return changes.passing_over(partial - homeless)
