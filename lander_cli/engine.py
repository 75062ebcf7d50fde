"""Turns a game's `start` and `step` functions into an engine.

It uses only the standard library, so this file also works as a copy beside a game.
"""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

Row = Mapping[str, Any]


def serve(
    start: Callable[[dict[str, Any]], Row],
    step: Callable[[dict[str, float]], Row],
    *,
    columns: Mapping[str, str],
    controls: Mapping[str, Sequence[float]],
) -> None:
    """Answer lander on stdin and stdout until it has finished.

    From this call on, what the game prints goes to stderr.

    A row has `x`, `y` and every declared column, and may have `event`, `outcome` and `reason`.
    Its `t` is the frame over `sim.rate`, unless it gives one.

    Args:
        start: Takes the mission as a dictionary, resets the game, and returns row 0.
        step: Takes one value of each control, advances one frame, and returns its row.
        columns: The unit of each column besides `t`, `x` and `y`.
        controls: The least and the greatest value of each control.
    """
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    encode = json.JSONEncoder(default=_plain).encode

    def say(*lines: str) -> None:
        answers.write("\n".join(lines) + "\n")
        answers.flush()

    say(encode({"protocol": 2, "columns": columns, "controls": controls}))
    frame, rate = 0, 1.0
    for line in sys.stdin.buffer:
        message = json.loads(line)
        if "start" in message:
            frame, rate = 0, message["start"]["sim"]["rate"]
            say(encode({"t": 0, **start(message["start"])}))
            continue
        rows = []
        for values in zip(*message["step"].values(), strict=True):
            frame += 1
            row = step(dict(zip(message["step"], values, strict=True)))
            rows.append(encode({"t": frame / rate, **row}))
            if row.get("outcome"):
                break
        say(*rows)


def _plain(value: Any) -> Any:
    """Convert NumPy's numbers and arrays."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"a row cannot hold {value!r}")
    return value.tolist()
