"""A deterministic, headless lunar-lander simulator with replay tooling.

    import lander_cli as lander

    flight = lander.run("apollo11")
    flight.save("apollo11.parquet")
    lander.render(flight, "apollo11.mp4")

Names load on first use, so that `lander --help` imports none of the heavy libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lander_cli.errors import LanderError, LanderWarning, PilotError
from lander_cli.version import __version__

if TYPE_CHECKING:
    from lander_cli.flight.exporting import export
    from lander_cli.flight.flying import replay, run
    from lander_cli.flight.parquet import load
    from lander_cli.flight.record import Flight
    from lander_cli.kinds.settings import Mission
    from lander_cli.kinds.verdict import Check
    from lander_cli.missions.catalogue import builtin_missions
    from lander_cli.missions.loading import load_mission
    from lander_cli.missions.template import new_mission
    from lander_cli.video.rendering import render

_HOMES = {
    "Check": "kinds.verdict",
    "Flight": "flight.record",
    "Mission": "kinds.settings",
    "builtin_missions": "missions.catalogue",
    "export": "flight.exporting",
    "load": "flight.parquet",
    "load_mission": "missions.loading",
    "new_mission": "missions.template",
    "render": "video.rendering",
    "replay": "flight.flying",
    "run": "flight.flying",
}

__all__ = [
    "Check",
    "Flight",
    "LanderError",
    "LanderWarning",
    "Mission",
    "PilotError",
    "__version__",
    "builtin_missions",
    "export",
    "load",
    "load_mission",
    "new_mission",
    "render",
    "replay",
    "run",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
