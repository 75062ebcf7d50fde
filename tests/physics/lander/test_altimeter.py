"""The lanes' altitudes have the bits of `altitude_of`, wherever a foot stands."""

import numpy as np
import pytest

from lander_cli.numerics.jit import Entry, Floats
from lander_cli.physics.lander.altimeter import Altimeter, altimeter_for, measure_altitudes
from lander_cli.physics.lander.box import Box, altitude_of
from lander_cli.physics.lander.lanes import LEAST, WIDTH
from lander_cli.physics.lander.model import slot
from lander_cli.world.ground import Grounds, ground_through, shared_by_all

RANDOM = np.random.default_rng(3)
EVEN = {
    "tenths": np.round(np.arange(301) * 0.1, 4),
    "thirds, left of 0": np.arange(-90, 20) / 3,
    "millimetres, far away": 9e8 + np.arange(500) * 1e-3,
    "nearly": np.arange(100) + RANDOM.uniform(-0.03, 0.03, 100),
    "one segment": np.array([0.0, 7.0]),
}
UNEVEN = {"at random": np.cumsum(RANDOM.uniform(0.01, 3, 100))}


@Entry
def measure(altimeter: Altimeter, grounds: Grounds, box: Box, cells: Floats) -> None:
    measure_altitudes(altimeter, grounds, box, cells)


@pytest.mark.parametrize("jit", "01")
@pytest.mark.parametrize("name", EVEN | UNEVEN)
def test_as_altitude_of(name, jit, monkeypatch):
    monkeypatch.setenv("LANDER_JIT", jit)
    xs, random = (EVEN | UNEVEN)[name], np.random.default_rng(0)
    ground = ground_through(list(zip(xs, random.uniform(0, 5, len(xs)), strict=True)))
    grounds = shared_by_all(ground)
    altimeter = altimeter_for(grounds)
    assert (altimeter.reach > 0.4) == (name in EVEN)
    beside = np.nextafter(xs, [[-np.inf], [np.inf]]).ravel()
    beyond = [xs[0] - 1, xs[-1] + 1, -1e300, 1e300]
    places = np.concatenate([xs, beside, beyond, random.uniform(xs[0], xs[-1], 500)])
    # With no size, both feet are exactly at the place.
    for box in Box(0.0, 0.0, 0.0), Box(2.0, 1.5, 2.5):
        for x in np.resize(random.permutation(places), (len(places) // WIDTH + 1, WIDTH)):
            cells = np.zeros((LEAST // WIDTH, WIDTH))
            angle = random.uniform(-3, 3, WIDTH) * random.integers(2, size=WIDTH)
            poses = np.array([x, random.uniform(0, 9, WIDTH), np.sin(angle), np.cos(angle)])
            cells[[slot.x, slot.y, slot.sin, slot.cos]] = poses
            measure(altimeter, grounds, box, cells.ravel())
            expected = [altitude_of(ground, box, *pose) for pose in poses.T]
            assert cells[slot.altitude].tolist() == expected
