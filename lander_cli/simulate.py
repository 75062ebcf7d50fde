"""`run` and `replay`, as the Python API offers them."""

from collections.abc import Iterable, Sequence
from typing import Any

from lander_cli.backends import open_backend
from lander_cli.backends.backend import unused_by_replay
from lander_cli.controls.pilot import Pilot
from lander_cli.controls.pilot_guard import PilotPolicy
from lander_cli.errors import LanderError, warn
from lander_cli.files import PathLike
from lander_cli.flight.discovery import with_flown_bases
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import as_flight
from lander_cli.missions.layers import Layer
from lander_cli.missions.loader import MissionSource, Recipe, change_mission
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.model.settings import Mission
from lander_cli.tables.dataframes import as_file


def run(
    mission: MissionSource,
    *,
    inputs: Any = None,
    pilot: str | Pilot | None = None,
    pilot_timeout: float | None = None,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    seed: int | None = None,
    engine: str | None = None,
    engine_protocol: int | None = None,
    engine_timeout: float | None = None,
) -> Flight:
    """Fly a mission, and return the flight.

    Args:
        mission: A loaded mission, a TOML file, a built-in's name, or a dictionary of keys.
        inputs: A control table, dataframe, key log or stored flight, in place of its controls.
        pilot: A pilot to fly in their place: "auto", "apollo", "FILE.py:NAME", or a function.
        pilot_timeout: Seconds that a Python pilot's own code may take in each flight.
        overrides: Mission keys to change: a mapping of dotted keys, or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
        seed: A seed to use in place of the mission's.
        engine: The command of another program to do the simulating.
        engine_protocol: Not needed. The only protocol is 2.
        engine_timeout: Seconds that the engine may take for each flight. The default is 60.
    """
    with as_file(inputs) as file, open_backend(engine, engine_timeout, engine_protocol) as backend:
        changes = backend.adopt(Overrides(overrides, config, seed, file, pilot_spec(pilot)))
        layers: Sequence[Layer] = ()
        if isinstance(mission, Mission):
            mission = change_mission(mission, changes)
        else:
            recipe = Recipe.of(mission)
            mission, layers = recipe.changed(changes).build({}, ""), recipe.own
        with PilotPolicy(pilot_timeout, given_params(mission, changes.given_keys())).applied():
            flight = backend.simulate(mission, pilot if callable(pilot) else None)
        return with_flown_bases(flight, layers)


def replay(
    flight: Flight | PathLike,
    *,
    at: float | None = None,
    inputs: Any = None,
    pilot: str | Pilot | None = None,
    pilot_timeout: float | None = None,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    seed: int | None = None,
    engine: str | None = None,
    engine_protocol: int | None = None,
    engine_timeout: float | None = None,
    game: PathLike | None = None,
    watch: PathLike | None = None,
) -> Flight:
    """Simulate a flight again, from the mission and the controls that it holds.

    Args:
        flight: A flight, or the path of a stored one.
        at: Keep the recorded controls until this time, and then hand over to `inputs` or `pilot`.
        inputs: A control table, dataframe, key log or stored flight, in place of the recording.
        pilot: A pilot to fly in its place: "auto", "apollo", "FILE.py:NAME", or a function.
        pilot_timeout: Seconds that a Python pilot's own code may take in each flight.
        overrides: Mission keys to change: a mapping of dotted keys, or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
        seed: A seed to use in place of the mission's.
        engine: The command of another program to do the simulating.
        engine_protocol: Not needed. The only protocol is 2.
        engine_timeout: Seconds that the engine may take for each flight. The default is 60.
        game: A game's `.html` or `.py` file, which replays its recordings in place of an engine.
        watch: A script that defines that game's state function.
    """
    flight, function = as_flight(flight), pilot if callable(pilot) else None
    opened = open_backend(engine, engine_timeout, engine_protocol, game=game, watch=watch)
    with as_file(inputs) as file, opened as backend:
        changes = Overrides(overrides, config, seed, file, pilot_spec(pilot))
        backend.refuse_unused(changes)
        changes = backend.adopt(changes, flight.mission)
        if changes.replace_controls(flight.kind.settings):
            mission = change_mission(flight.mission, changes)
            with PilotPolicy(pilot_timeout, given_params(mission, changes.given_keys())).applied():
                if at is None:
                    return backend.simulate(mission, function)
                return _checked_fork(flight, backend.fork(flight, mission, function, at), at)
        if at is not None:
            raise LanderError(
                "needs other controls for the rest", "--at", "Add --inputs or --pilot."
            )
        mission = change_mission(flight.mission, changes, unused_by_replay(flight))
        return backend.replay(flight, mission)


def given_params(mission: Mission, keys: Iterable[str]) -> tuple[str, ...]:
    """Return the `params` among these keys, unless an engine is there to read them."""
    names = (key.removeprefix("params.") for key in keys if key.startswith("params."))
    return () if mission.for_engine else tuple(name for name in names if name in mission.params)


def _checked_fork(flight: Flight, fork: Flight, at: float) -> Flight:
    from lander_cli.flight.divergence import first_divergence

    simulated = [column.name for column in fork.columns if column.role != "signal"]
    divergence = first_divergence(flight, fork, simulated)
    if divergence and divergence.frame < fork.mission.sim.frame_at(at):
        warn(
            f"the fork already differs at frame {divergence.frame}, before {at:g} s: "
            "its physics is not that which made the flight"
        )
    return fork


def pilot_spec(pilot: str | Pilot | None) -> str | None:
    """Return the name under which a mission records its pilot. A function passed in has no file."""
    if pilot is None or isinstance(pilot, str):
        return pilot
    return f"<python>:{getattr(pilot, '__name__', type(pilot).__name__)}"
