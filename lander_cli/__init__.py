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
    from lander_cli.batch.accepting import accept
    from lander_cli.batch.checking import check
    from lander_cli.batch.diffing import diff
    from lander_cli.batch.merging import merge_reports
    from lander_cli.batch.results import CheckResult, Report, Result
    from lander_cli.batch.verifying import verify
    from lander_cli.cockpit.flying import fly
    from lander_cli.flight.exporting import export
    from lander_cli.flight.importing import import_flight
    from lander_cli.flight.parquet import load
    from lander_cli.flight.record import Flight
    from lander_cli.flight.running import replay, run
    from lander_cli.kinds.settings import Mission
    from lander_cli.kinds.verdict import Check
    from lander_cli.missions.catalogue import builtin_missions
    from lander_cli.missions.loading import load_mission
    from lander_cli.missions.template import new_mission
    from lander_cli.reports.charts import plot
    from lander_cli.reports.sweep_charts import plot_sweep
    from lander_cli.reports.writing import write_report
    from lander_cli.sweeps.results import Sweep
    from lander_cli.sweeps.running import sweep, sweep_case
    from lander_cli.video.rendering import render

_HOMES = {
    "Check": "kinds.verdict",
    "CheckResult": "batch.results",
    "Flight": "flight.record",
    "Mission": "kinds.settings",
    "Report": "batch.results",
    "Result": "batch.results",
    "accept": "batch.accepting",
    "builtin_missions": "missions.catalogue",
    "check": "batch.checking",
    "diff": "batch.diffing",
    "export": "flight.exporting",
    "fly": "cockpit.flying",
    "import_flight": "flight.importing",
    "load": "flight.parquet",
    "load_mission": "missions.loading",
    "merge_reports": "batch.merging",
    "new_mission": "missions.template",
    "plot": "reports.charts",
    "render": "video.rendering",
    "replay": "flight.running",
    "run": "flight.running",
    "Sweep": "sweeps.results",
    "sweep": "sweeps.running",
    "sweep_case": "sweeps.running",
    "plot_sweep": "reports.sweep_charts",
    "verify": "batch.verifying",
    "write_report": "reports.writing",
}

__all__ = [
    "Check",
    "CheckResult",
    "Flight",
    "LanderError",
    "LanderWarning",
    "Mission",
    "PilotError",
    "Report",
    "Result",
    "Sweep",
    "__version__",
    "accept",
    "builtin_missions",
    "check",
    "diff",
    "export",
    "fly",
    "import_flight",
    "load",
    "load_mission",
    "merge_reports",
    "new_mission",
    "plot",
    "plot_sweep",
    "render",
    "replay",
    "run",
    "sweep",
    "sweep_case",
    "verify",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
