"""The random-looking patterns of the scenery, which are the same in every run."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lander_cli.numerics.jit import Floats
from lander_cli.numerics.random import stream, uniforms

Field = NDArray[np.float32]


def draws(purpose: str, rows: int, count: int) -> Floats:
    """Return `rows` lists of `count` numbers from 0 to 1."""
    return uniforms(stream(0, purpose), rows * count).reshape(rows, count)


def clouds(
    purpose: str, size: tuple[int, int], cells: tuple[int, int], octaves: int, gain: float = 0.5
) -> Field:
    """Return fractal noise, mostly within ±1, whose coarsest octave has `cells` across and down."""
    shapes = [(cells[1] << octave, cells[0] << octave) for octave in range(octaves)]
    values = 2 * draws(purpose, 1, shapes[-1][0] * shapes[-1][1])[0].astype(np.float32) - 1
    field = np.zeros(shapes[0], np.float32)
    for octave, (rows, columns) in enumerate(shapes):
        detail = values[: rows * columns].reshape(rows, columns)
        field = stretched(field, (columns, rows)) + gain**octave * detail
    return stretched(field, size)


def stretched(field: Field, size: tuple[int, int]) -> Field:
    return np.array(Image.fromarray(field).resize(size, Image.Resampling.BICUBIC))


def smoothstep(low: float, high: float, values: Field | Floats) -> Field:
    share = np.clip((values - low) / (high - low), 0, 1).astype(np.float32)
    return share * share * (3 - 2 * share)


def crater_height(distance: Field) -> Field:
    """Return a bowl with a raised rim, which is at distance 1. It is level from distance 1.7 on."""
    bowl = smoothstep(0.15, 1.05, distance) - 1
    return bowl + 0.3 * smoothstep(0.5, 1.0, distance) * (1 - smoothstep(0.95, 1.7, distance))
