"""What can be told from the rows of one frame."""

from math import fsum

import numpy as np

from lander_cli.model.schema import BODY, NO_BODY, Frames
from lander_cli.numerics.angles import RADIAN
from lander_cli.numerics.jit import Entry, Floats
from lander_cli.physics.bodies.grid import overlapping
from lander_cli.physics.bodies.neighbours import NEAR
from lander_cli.physics.bodies.segments import Segments, faces, nearest, place_paddle, search
from lander_cli.physics.bodies.settings import BodiesMission
from lander_cli.physics.bodies.world import area


def living(rows: Frames) -> Frames:
    """Drop the placeholder row of a frame that has no bodies."""
    return {name: values[:0] for name, values in rows.items()} if rows[BODY][0] == NO_BODY else rows


def overlaps(rows: Frames) -> Floats:
    """Return the overlap of each pair that touches, as a share of the smaller diameter."""
    x, y, radius = rows["x"], rows["y"], rows["radius"]
    a, b = overlapping(x, y, radius)[0].T
    dx, dy = x[b] - x[a], y[b] - y[a]
    depth = radius[a] + radius[b] - np.sqrt(dx * dx + dy * dy)
    shares: Floats = depth / (2.0 * np.minimum(radius[a], radius[b]))
    return shares


def segment_contacts(segments: Segments, paddle_x: float, rows: Frames) -> Floats:
    """Return the x and y of each point at which a body lies on a segment."""
    place_paddle(segments, paddle_x)
    circles = np.vstack((np.column_stack((rows["x"], rows["y"], rows["radius"])), np.zeros(3)))
    points = np.zeros((4 * len(circles), 2))
    return points[: _touch(segments, circles, len(circles) - 1, points)].T


@Entry
def _touch(segments: Segments, circles: Floats, count: int, points: Floats) -> int:
    found = 0
    for a in range(count):
        x, y, reach = circles[a, 0], circles[a, 1], circles[a, 2] * (1.0 + NEAR)
        for index in range(search(segments, x, y, reach, reach)):
            segment = segments.found[index]
            distance, nx, ny = nearest(segments.rows, segment, x, y)
            if distance < reach and faces(segments.rows, segment, x, y) and found < len(points):
                points[found, 0], points[found, 1] = x - distance * nx, y - distance * ny
                found += 1
    return found


def energies(mission: BodiesMission, rows: Frames) -> tuple[float, float]:
    """Return the kinetic energy, with spin, and the potential energy above y = 0, in joules."""
    mass, rim = area(rows["radius"]), rows["spin"] * RADIAN * rows["radius"]
    for number, body in enumerate(mission.body):  # these come first, and never expire
        mass[number] = body.mass or mass[number]
    kinetic = mass * (0.5 * (rows["vx"] * rows["vx"] + rows["vy"] * rows["vy"]) + 0.25 * rim * rim)
    return fsum(kinetic.tolist()), mission.physics.gravity * fsum((mass * rows["y"]).tolist())
