"""The rover as the pipeline sees it."""

from lander_cli.kinds.keys import DOWN, UP, holding, left_and_right
from lander_cli.kinds.protocol import Kind, deferred
from lander_cli.kinds.rover.columns import COLUMNS, CONTROLS
from lander_cli.kinds.rover.judge import judge
from lander_cli.kinds.rover.resolving import idle_keys, resolve
from lander_cli.kinds.rover.settings import RoverMission
from lander_cli.kinds.rover.simulation import RoverSimulation

KIND = Kind(
    settings=RoverMission,
    columns=COLUMNS,
    controls=CONTROLS,
    resolve=resolve,
    idle_keys=idle_keys,
    start=RoverSimulation,
    judge=judge,
    keys={
        **holding(UP, throttle=1.0),
        **holding(DOWN, brake=1.0),
        **left_and_right("steer"),
        "KeyR": {"throttle": -1.0},
        "Space": {"handbrake": 1.0},
    },
    telemetry=deferred("lander_cli.kinds.rover.telemetry", "TELEMETRY"),
    sweeping=deferred("lander_cli.kinds.rover.tally", "SWEEPING"),
)
