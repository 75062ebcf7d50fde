"""Reads a stored terrain's points in bulk. One by one, they are a quarter of verifying a flight."""

import struct

import numpy as np
import pydantic_core

from lander_cli.kinds.settings import FARTHEST
from lander_cli.numerics.jit import Floats


class Points(tuple[tuple[float, float], ...]):
    """Pairs that need no further check."""

    flat: Floats  # x, y, x, y…


def points_in(text: bytes) -> Points | None:
    """From JSON as lander writes it, `[[x,y],[x,y]]`. All else is left to the usual checks."""
    marks, codes = text.translate(None, b"0123456789.-+e"), np.frombuffer(text, np.uint8)
    count = len(marks) // 4
    if count < 2 or marks != b"[" + b"[,]," * (count - 1) + b"[,]]":
        return None
    joints = (codes[:-2] == ord("]")) & (codes[2:] == ord("["))
    if np.count_nonzero(joints) != count - 1 or text[:2] + text[-2:] != b"[[]]":
        return None  # a digit lies outside the pairs
    try:
        numbers = pydantic_core.from_json(b"[%s]" % text.translate(None, b"[]"))
        flat = np.frombuffer(struct.pack(f"{2 * count}d", *numbers))
    except (ValueError, OverflowError, struct.error):
        return None
    if np.abs(flat).max() > FARTHEST:
        return None
    if np.count_nonzero(codes == ord(".")) != len(numbers):  # some may have been read as integers
        numbers = flat.tolist()
    pairs = iter(numbers)
    points = Points(zip(pairs, pairs, strict=True))
    points.flat = flat
    return points
