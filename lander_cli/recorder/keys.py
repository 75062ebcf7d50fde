"""A key log as a tape, with even frames."""

from typing import Any
from urllib.parse import quote

from lander_cli.backends.games.program import GameProgram
from lander_cli.backends.games.tape import MAX_FRAMES, Frame, Tape
from lander_cli.controls.keyboard import browser_names
from lander_cli.controls.table import key_events
from lander_cli.errors import LanderError
from lander_cli.files import PathLike
from lander_cli.model.settings import Mission

_DATE = 1_700_000_000_000  # ms; any would do, as long as it is always the same
_WINDOW = [1280, 720]


def tape_for(program: GameProgram, mission: Mission, log: PathLike, seed: int) -> Tape:
    sim = mission.sim
    if sim.last_frame >= MAX_FRAMES:
        raise LanderError(
            f"is over the limit of {MAX_FRAMES:,} frames", "sim.max_time", "Lower it."
        )
    if not 0 <= seed < 2**32:
        raise LanderError(f"cannot be {seed}", "--seed", "Choose 0 to 4294967295.")
    frames: list[Frame] = [
        (round((n + 1) * 1000 / sim.rate, 3), []) for n in range(sim.last_frame + 1)
    ]
    held: set[str] = set()
    for frame, kind, key, variant in key_events(mission, log):
        if frame >= len(frames):
            break
        events = frames[frame][1]
        if kind == "blur":
            held.clear()
            events.append({"type": kind, "target": "window", "bubbles": False})
            continue
        names = browser_names(key, variant)
        event: dict[str, Any] = {"type": kind, **names, "which": names["keyCode"]}
        events.append(event | {"repeat": kind == "keydown" and key in held})
        held = held | {key} if kind == "keydown" else held - {key}
        if (
            kind == "keydown"
            and program.host == "browser"
            and (key == "Enter" or len(names["key"]) == 1)
        ):
            number = ord(names["key"]) if key != "Enter" else 13
            events.append(
                event
                | {"type": "keypress"}
                | dict.fromkeys(("keyCode", "which", "charCode"), number)
            )
    setup = {"seed": seed, "date": _DATE, "size": _WINDOW, "page": quote(program.file.name)}
    return Tape(program.host, setup, frames)
