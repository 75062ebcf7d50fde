"""The rover as the pipeline sees it."""

from importlib import import_module

from lander_cli.physics.kind import Kind
from lander_cli.physics.rover.columns import COLUMNS, CONTROLS
from lander_cli.physics.rover.judge import find_events, judge
from lander_cli.physics.rover.resolver import ineffective_keys, resolve
from lander_cli.physics.rover.settings import RoverMission
from lander_cli.physics.rover.simulation import RoverSimulation

KIND = Kind(
    settings=RoverMission,
    columns=COLUMNS,
    controls=CONTROLS,
    resolve=resolve,
    ineffective_keys=ineffective_keys,
    start=RoverSimulation,
    judge=judge,
    find_events=find_events,
    sweep_support=lambda: import_module("lander_cli.physics.rover.sweep_support").SWEEP_SUPPORT,
)
