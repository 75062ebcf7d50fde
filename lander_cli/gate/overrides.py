"""Overrides for flights of several kinds at once, where a key may belong to only some."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lander_cli.errors import LanderError
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import as_flight
from lander_cli.gate.discovery import find_sources
from lander_cli.kinds import KINDS, kind_named
from lander_cli.missions.overrides import Overrides
from lander_cli.missions.schema import has_key


def overrides_by_kind(
    changes: Overrides, sources: Sequence[Flight | Path], only: Sequence[str] | None
) -> Overrides:
    """Let a flight pass over a key that its kind lacks, if one of the others has it.

    Those of every shard count, so that sharding changes no result. They are opened only until each
    such key has found one.
    """
    kinds = [kind_named(name).settings for name in KINDS] if changes else []
    owners = {key: [k for k in kinds if has_key(k, key)] for key in changes.given_keys()}
    partial = {key for key, having in owners.items() if 0 < len(having) < len(kinds)}
    unclaimed = set(partial)
    flights = []
    with suppress(LanderError):  # the command itself reports that there are none
        flights = find_sources(sources, only) if partial else []
    for source in flights:
        with suppress(LanderError):  # it is reported when its turn comes
            settings = as_flight(source).kind.settings
            unclaimed = {key for key in unclaimed if settings not in owners[key]}
        if not unclaimed:
            break
    return changes.skipping_unknown(partial - unclaimed)
