"""Sensor noise for episodes. Unlike a pilot's, it differs from one episode to the next."""

import numpy as np

from lander_cli.kinds.lander import faults as fault
from lander_cli.kinds.lander.model import slot
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.numerics.angles import RADIAN
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.numerics.random import draws, stream, threefry


def sensed(mission: LanderMission, states: Floats, seeds: Integers, rounds: Integers) -> Floats:
    """Return the states as their sensors read them. A seed and a round name each episode."""
    keys = mission.faults
    if keys is None or not (keys.position_noise or keys.velocity_noise or keys.angle_noise):
        return states
    key = stream(mission.seed, f"episode sensors {keys.noise_seed}")
    episodes, frames = threefry(key, seeds, rounds)[0], states[:, slot.frame].astype(np.int64)

    def error(reading: int, size: float) -> Floats:
        return size * draws(key, frames * fault.READINGS + reading, episodes, bell=True)

    read, height = states.copy(), error(fault.NOISE_Y, keys.position_noise)
    read[:, slot.x] += error(fault.NOISE_X, keys.position_noise)
    read[:, slot.y] += height
    read[:, slot.altitude] += height
    read[:, slot.vx] += error(fault.NOISE_VX, keys.velocity_noise)
    read[:, slot.vy] += error(fault.NOISE_VY, keys.velocity_noise)
    angle = (states[:, slot.angle] + error(fault.NOISE_ANGLE, keys.angle_noise)) * RADIAN
    read[:, slot.sin], read[:, slot.cos] = np.sin(angle), np.cos(angle)
    return read
