"""`run` and `replay`, as the Python API offers them."""

from lander_cli.controls.pilot import Pilot
from lander_cli.files import PathLike
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import as_flight
from lander_cli.kinds.settings import Mission
from lander_cli.missions.loader import change_mission, read_mission
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.simulate.runner import resimulate, simulate


def run(
    mission: Mission | PathLike,
    *,
    inputs: PathLike | None = None,
    pilot: str | Pilot | None = None,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    seed: int | None = None,
    engine: str | None = None,
    engine_timeout: float | None = None,
) -> Flight:
    """Fly a mission, and return the flight.

    Args:
        mission: A loaded mission, a TOML file, or a built-in mission's name.
        inputs: A control table, key log or stored flight to fly in place of the mission's controls.
        pilot: A pilot to fly in their place: "auto", "FILE.py:NAME", or the function itself.
        overrides: Mission keys to change: a mapping of dotted keys, or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
        seed: A seed to use in place of the mission's.
        engine: The command of another program to do the simulating.
        engine_timeout: Seconds that the engine may take for each flight. The default is 60.
    """
    changes = Overrides(overrides, config, seed, inputs, pilot_spec(pilot))
    if isinstance(mission, Mission):
        mission = change_mission(mission, changes)
    else:
        mission = read_mission(mission, changes)
    function = pilot if callable(pilot) else None
    if engine is not None or engine_timeout is not None:
        from lander_cli.simulate.engine import engine_for

        if program := engine_for(engine, engine_timeout):
            return program.simulate(mission, function)
    return simulate(mission, function)


def replay(
    flight: Flight | PathLike,
    *,
    at: float | None = None,
    inputs: PathLike | None = None,
    pilot: str | Pilot | None = None,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    seed: int | None = None,
) -> Flight:
    """Simulate a flight again, from the mission and the controls that it holds.

    Args:
        flight: A flight, or the path of a stored one.
        at: Keep the recorded controls until this time, and then hand over to `inputs` or `pilot`.
        inputs: A control table, key log or stored flight to fly in place of the recording.
        pilot: A pilot to fly in its place: "auto", "FILE.py:NAME", or the function itself.
        overrides: Mission keys to change: a mapping of dotted keys, or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
        seed: A seed to use in place of the mission's.
    """
    changes = Overrides(overrides, config, seed, inputs, pilot_spec(pilot))
    return resimulate(as_flight(flight), changes, at, pilot if callable(pilot) else None)


def pilot_spec(pilot: str | Pilot | None) -> str | None:
    """Return the name under which a mission records its pilot. A function passed in has no file."""
    if pilot is None or isinstance(pilot, str):
        return pilot
    return f"<python>:{getattr(pilot, '__name__', type(pilot).__name__)}"
