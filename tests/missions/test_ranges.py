"""The ends of the keys' ranges: each is taken, and the next number beyond it is refused."""

from math import inf, nextafter

import pytest
from pydantic import ValidationError

from lander_cli.physics import kind_named

NEEDED = {"air": {"density": 1, "drag_area": 1}}
LEAST = {
    "lander": {
        0: "physics.gravity physics.max_accel physics.fuel_per_dv physics.turn_rate "
        "physics.turn_accel physics.spin_damping physics.side_accel physics.drag physics.gusts "
        "craft.width craft.height craft.fuel_capacity start.fuel terrain.roughness air.density "
        "air.drag_area legs.friction legs.restitution legs.stroke limits.max_vertical_speed "
        "limits.max_horizontal_speed limits.max_tilt limits.max_slope limits.min_fuel "
        "limits.max_spin faults.engine_out_at faults.engine_out_for faults.stuck_turn_for",
        1e-6: "craft.mass",
        0.001: "sim.rate terrain.width terrain.spacing terrain.pad_width craft.gyration "
        "air.scale_height",
        1: "physics.radius",
        -1: "faults.stuck_turn",
        -1e6: "physics.wind start.spin",
        -1e9: "start.x start.y air.ceiling",
    },
    "rover": {
        0: "craft.radius ground.grip ground.drag driver.margin driver.handbrake_angle "
        "limits.max_time limits.max_slip limits.max_speed limits.max_peak_slip "
        "limits.max_peak_speed physics.max_accel physics.reverse physics.braking "
        "physics.handbraking physics.friction physics.drag physics.handbrake_turn physics.grip "
        "physics.throttle_grip_loss physics.brake_grip_loss physics.handbrake_grip_loss "
        "physics.wet_grip_loss physics.slip_grip_loss physics.slip_gain physics.slip_decay",
        0.001: "physics.friction_fade physics.turn_radius physics.turn_rate physics.turn_fade "
        "physics.turn_damping physics.slip_fade",
        0.01: "driver.pace",
    },
    "bodies": {
        0: "physics.restitution physics.friction physics.damping paddle.speed paddle.restitution "
        "limits.max_overlap limits.max_rest_speed",
        0.0001: "push.radius",
    },
}
MOST = {"lander": {1: "faults.stuck_turn legs.restitution", 1e6: "sim.rate physics.spin_damping"}}
ENDS = [
    (kind, key, float(end), beyond)
    for table, beyond in ((LEAST, -inf), (MOST, inf))
    for kind, ends in table.items()
    for end, keys in ends.items()
    for key in keys.split()
]


@pytest.mark.parametrize(("kind", "key", "end", "beyond"), ENDS)
def test_the_end_of_a_range(kind, key, end, beyond):
    table, name = key.split(".")

    def validated(value):
        values = {table: NEEDED.get(table, {}) | {name: value}}
        return getattr(getattr(kind_named(kind).settings.model_validate(values), table), name)

    assert validated(end) == end
    with pytest.raises(ValidationError):
        validated(nextafter(end, beyond))
