"""`run` and `replay`, as the Python API offers them."""

from lander_cli.controls.pilot import Pilot
from lander_cli.files import PathLike
from lander_cli.flight.flying import as_flight, fly, fly_again
from lander_cli.flight.record import Flight
from lander_cli.kinds.settings import Mission
from lander_cli.missions.loading import change_mission, read_mission
from lander_cli.missions.overrides import Overrides, Settings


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
    """Fly a mission: a loaded one, a TOML file, or a built-in name.

    `inputs` (a control table or a stored flight) or `pilot` ("auto", "FILE.py:NAME", or the
    function itself) replaces the mission's own controls. `engine` is the command of another
    program to do the simulating.
    """
    changes = Overrides(overrides, config, seed, inputs, pilot_spec(pilot))
    if isinstance(mission, Mission):
        mission = change_mission(mission, changes)
    else:
        mission = read_mission(mission, changes)
    function = pilot if callable(pilot) else None
    if engine is not None or engine_timeout is not None:
        from lander_cli.flight.engine import engine_for

        if program := engine_for(engine, engine_timeout):
            return program.fly(mission, function)
    return fly(mission, function)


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
    """Simulate again from the mission and the controls that a flight holds.

    With `inputs` or `pilot`, those fly instead: from the start, or from `at` seconds on.
    """
    changes = Overrides(overrides, config, seed, inputs, pilot_spec(pilot))
    return fly_again(as_flight(flight), changes, at, pilot if callable(pilot) else None)


def pilot_spec(pilot: str | Pilot | None) -> str | None:
    """How a mission names its pilot. A function passed in has no file."""
    if pilot is None or isinstance(pilot, str):
        return pilot
    return f"<python>:{getattr(pilot, '__name__', type(pilot).__name__)}"
