"""Builders of bodies missions, and measures worked out apart from the product's."""

import tempfile
from pathlib import Path

import numpy as np

import lander_cli as lander
from lander_cli.physics.bodies.grid import overlapping


def scene(**keys):
    """`physics__gravity=0` stands for the key physics.gravity."""
    overrides = {key.replace("__", "."): value for key, value in keys.items()}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scene.toml")
        path.write_text('kind = "bodies"')
        return lander.load_mission(path, overrides=overrides)


def play(**keys):
    return lander.run(scene(**keys))


def pile(columns, **keys):
    """Fifty rows of circles of radius 0.5, at a pitch of 1.25."""
    width = 1.25 * columns
    usual = {
        "physics": {"gravity": 10, "friction": 0.3, "restitution": 0.2},
        "world": {"width": width, "height": 100},
        "fill": [{"count": 50 * columns, "radius": 0.5, "region": [0, 0, width, 62.5]}],
        "sim": {"record_every": 600},
    }
    return scene(**usual | keys)


def by_frame(flight):
    """Each column as a table of frames by bodies, for a scene in which none comes or goes."""
    frames = len(flight.outline["t"])
    return {name: values.reshape(frames, -1) for name, values in flight.arrays.items()}


def energy(flight):
    """In each frame, of discs whose mass is their area."""
    c = by_frame(flight)
    mass = np.pi * c["radius"] ** 2
    turning = 0.5 * (mass * c["radius"] ** 2 / 2) * np.radians(c["spin"]) ** 2
    moving = 0.5 * mass * (c["vx"] ** 2 + c["vy"] ** 2)
    return (turning + moving + mass * flight.mission.physics.gravity * c["y"]).sum(axis=1)


def spring_energy(flight):
    """In each frame, of the overlaps between discs and with the box. The manual gives the springs'
    frequency, and test_index.py holds `overlapping` to brute force."""
    c, sim, box = by_frame(flight), flight.mission.sim, flight.mission.world
    sums = []
    for x, y, radius in zip(c["x"], c["y"], c["radius"], strict=True):
        (a, b), mass = overlapping(x, y, radius)[0].T, np.pi * radius**2
        depths = radius[a] + radius[b] - np.hypot(x[a] - x[b], y[a] - y[b])
        sunk = np.maximum(radius - [x, y, box.width - x, box.height - y], 0)
        sums.append((depths**2 / (1 / mass[a] + 1 / mass[b])).sum() + (mass * sunk**2).sum())
    return 0.5 * (2 * np.pi * sim.rate * sim.substeps / 5) ** 2 * np.array(sums)
