"""Small rover missions, and what is worked out from their rows."""

import numpy as np

import lander_cli as lander
from tests.support import write

FRICTIONLESS = {"physics__friction": 0, "physics__drag": 0}


def drive(seconds=5, base=None, **keys):
    """On open ground. `start__vy=10` stands for start.vy; a control is held from the start."""
    held = {k: keys.pop(k) for k in ("throttle", "brake", "steer", "handbrake") if k in keys}
    overrides = {"sim.max_time": seconds} | ({"script": [{"at": 0, **held}]} if held else {})
    if base:
        overrides |= {"waypoint": [], "obstacle": [], "surface": []}
    overrides |= {key.replace("__", "."): value for key, value in keys.items()}
    return lander.run(base or write("drive.toml", 'kind = "rover"'), overrides=overrides)


def speeds(flight):
    return np.hypot(flight.arrays["vx"], flight.arrays["vy"])


def slip_angles(flight):
    """Degrees between the nose and the path."""
    rows = flight.arrays
    path = np.degrees(np.arctan2(rows["vx"], rows["vy"]))
    return np.abs((path - rows["heading"] + 180) % 360 - 180)


def circle(x, y, radius):
    return {"x": x, "y": y, "radius": radius}
