"""The lander's `Kind`."""

from importlib import import_module

from lander_cli.physics.kind import Kind
from lander_cli.physics.lander.judge import extra_results, find_events, judge
from lander_cli.physics.lander.model import COLUMNS, OPTIONAL_CONTROLS, PLAIN_CONTROLS, is_seeded
from lander_cli.physics.lander.resolver import ineffective_keys, resolve
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.physics.lander.simulation import LanderSimulation

KIND = Kind(
    settings=LanderMission,
    columns=COLUMNS,
    controls=PLAIN_CONTROLS,
    optional_controls=OPTIONAL_CONTROLS,
    pilots=("auto", "apollo"),
    resolve=resolve,
    followers={"craft.fuel_capacity": "start.fuel"},
    ineffective_keys=ineffective_keys,
    start=LanderSimulation,
    judge=judge,
    find_events=find_events,
    seeds_physics=is_seeded,
    extra_results=extra_results,
    sweep_support=lambda: import_module("lander_cli.physics.lander.sweep_support").SWEEP_SUPPORT,
)
