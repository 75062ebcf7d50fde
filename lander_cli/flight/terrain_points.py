"""Parses a flight's JSON with the terrain's points read in bulk.

This works on the raw bytes, because a JSON parser and pydantic take four times as long over a
list of pairs. Without it, `verify` is 30% slower on flights with 2,001 points. Anything unusual is
left to the ordinary parser and its checks.
"""

import struct
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pydantic_core

from lander_cli.model.settings import FARTHEST
from lander_cli.world.terrain import Points

_POINTS_MARK, _STAND_IN = b'"points":[[', b'"\\u0000"'


def parse_with_points(text: bytes) -> Any:
    """Return the document, or None if its first array of points is not a valid terrain."""
    if (mark := text.find(_POINTS_MARK)) < 0:
        return None
    start, stop = mark + len(_POINTS_MARK) - 2, text.find(b'"', mark + len(_POINTS_MARK)) - 1
    around = text[:start], text[stop:]
    if any(_STAND_IN in part for part in around) or not (points := points_in(text[start:stop])):
        return None
    with suppress(ValueError, LookupError, TypeError):
        document = pydantic_core.from_json(_STAND_IN.join(around))
        if (terrain := document["mission"]["terrain"])["points"] == "\0":
            terrain["points"] = points
            return document
    return None


@lru_cache(maxsize=1)  # the flights in a folder often share their terrain
def points_in(text: bytes) -> Points | None:
    """Parse `[[x,y],[x,y]]` as lander writes it. Returns None for any other form."""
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
