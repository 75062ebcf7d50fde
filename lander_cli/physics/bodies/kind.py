"""The bodies as the pipeline sees them."""

from lander_cli.physics.bodies.columns import COLUMNS, CONTROLS
from lander_cli.physics.bodies.judge import judge
from lander_cli.physics.bodies.resolver import ineffective_keys, resolve
from lander_cli.physics.bodies.settings import BodiesMission
from lander_cli.physics.bodies.simulation import BodiesSimulation
from lander_cli.physics.kind import Kind


def _rows_a_frame(mission: BodiesMission) -> tuple[int, int]:
    lasting = len(mission.body) + sum(fill.count for fill in mission.fill)
    return max(lasting, 1), max(mission.total, 1)


KIND = Kind(
    settings=BodiesMission,
    columns=COLUMNS,
    controls=CONTROLS,
    resolve=resolve,
    ineffective_keys=ineffective_keys,
    start=BodiesSimulation,
    judge=judge,
    pointer=("push", "push_x", "push_y"),
    stream=BodiesSimulation,
    rows_a_frame=_rows_a_frame,
)
