"""The lander as the pipeline sees it."""

from lander_cli.kinds.keys import DOWN, UP, holding, left_and_right
from lander_cli.kinds.lander.columns import COLUMNS, CONTROLS
from lander_cli.kinds.lander.judge import judge
from lander_cli.kinds.lander.resolving import idle_keys, resolve
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.kinds.lander.simulation import LanderSimulation
from lander_cli.kinds.protocol import Kind, deferred

KIND = Kind(
    settings=LanderMission,
    columns=COLUMNS,
    controls=CONTROLS,
    resolve=resolve,
    idle_keys=idle_keys,
    start=LanderSimulation,
    judge=judge,
    keys={
        **holding((*UP, "Space", *DOWN), throttle=1.0),
        **left_and_right("turn"),
        "KeyE": {"throttle_step": 0.5},
        "KeyQ": {"throttle_step": -0.5},
    },
    telemetry=deferred("lander_cli.kinds.lander.telemetry", "TELEMETRY"),
    sweeping=deferred("lander_cli.kinds.lander.tally", "SWEEPING"),
)
