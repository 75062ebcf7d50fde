"""Seeded touchdowns on a slope, in lander and in pymunk, which shares no code with it."""

import math
import random
from typing import NamedTuple

import lander_cli as lander

GRAVITY = 1.62


class Touchdown(NamedTuple):
    width: float
    height: float
    slope: float  # degrees; the ground falls to the right
    friction: float
    vx: float
    vy: float
    angle: float
    spin: float

    @property
    def y(self):
        """The height at which the lower foot is a centimetre above the ground."""
        lean = math.radians(self.angle - self.slope)
        reach = self.width / 2 * abs(math.sin(lean)) + self.height / 2 * math.cos(lean)
        return (reach + 0.01) / math.cos(math.radians(self.slope))

    @property
    def ground(self):
        rise = 300 * math.tan(math.radians(self.slope))
        return [(-300, rise), (300, -rise)]


def touchdown(seed):
    draw = random.Random(seed).uniform
    craft = draw(2, 5), draw(4, 9)
    motion = draw(-3, 3), draw(-3, -0.3), draw(-12, 12), draw(-8, 8)
    return Touchdown(*craft, draw(-14, 14), draw(0.4, 1.2), *motion)


def tips_in_lander(case):
    keys = {
        "sim.max_time": 60,
        "physics.turn_accel": 0,
        "craft": {"width": case.width, "height": case.height},
        "legs.friction": case.friction,
        "start": {k: getattr(case, k) for k in ("y", "vx", "vy", "angle", "spin")} | {"x": 0},
        "terrain.points": case.ground,
        "pilot": False,
    }
    return "tipped" in lander.run("apollo11", overrides=keys).reasons


def tips_in_pymunk(case, step=1e-3):
    import pymunk

    space = pymunk.Space()
    space.gravity, space.iterations, space.collision_slop = (0, -GRAVITY), 50, 1e-4
    left, right = case.ground
    ground = pymunk.Poly(space.static_body, [left, right, (300, -500), (-300, -500)])
    body = pymunk.Body(1, pymunk.moment_for_box(1, (case.width, case.height)))
    box = pymunk.Poly.create_box(body, (case.width, case.height))
    ground.friction, box.friction = 1, case.friction
    # Its angles run anticlockwise.
    body.position, body.angle = (0, case.y), -math.radians(case.angle)
    body.velocity, body.angular_velocity = (case.vx, case.vy), -math.radians(case.spin)
    space.add(ground, body, box)
    for _ in range(600):
        for _ in range(round(0.1 / step)):
            space.step(step)
        if abs(math.degrees(body.angle) + case.slope) > 80:
            return True
        if body.kinetic_energy < 1e-8:
            break
    return False


def compare_with_pymunk(seeds):
    """Returns the share that end alike, and how far from the boundary the others lie.

    That is the least change of the speeds, in per cent, with which lander agrees.
    """

    def distance(case, tips):
        for percent in (0.5, 1, 2, 5, 10, 20):
            shares = 1 - percent / 100, 1 + percent / 100
            near = (case._replace(vx=case.vx * a, vy=case.vy * b) for a in shares for b in shares)
            if tips in map(tips_in_lander, near):
                return percent
        return math.inf

    cases = [(case, tips_in_pymunk(case)) for case in map(touchdown, seeds)]
    assert 0.2 < sum(tips for _, tips in cases) / len(cases) < 0.8
    others = [distance(case, tips) for case, tips in cases if tips_in_lander(case) != tips]
    return 1 - len(others) / len(cases), max(others, default=0)
