"""Turns values and arrays into compact text, which `unpack` in data.js reads back exactly."""

import json
import zlib
from base64 import b64encode
from typing import Any

import numpy as np

WORST_BYTES = 8 * 4 / 3  # of text, for a number that does not compress


def pack(value: Any) -> str:
    """The JSON's length, the JSON, and then each array as doubles, with like bytes together."""
    arrays: list[bytes] = []

    def aside(array: Any) -> dict[str, int]:
        planes = np.ascontiguousarray(array, "<f8").reshape(-1).view(np.uint8).reshape(-1, 8).T
        arrays.append(planes.tobytes())
        return {"$doubles": planes.shape[1]}

    text = json.dumps(value, default=aside, separators=(",", ":"), allow_nan=False).encode()
    data = b"".join([len(text).to_bytes(4, "little"), text, *arrays])
    return b64encode(zlib.compress(data, 3)).decode()
