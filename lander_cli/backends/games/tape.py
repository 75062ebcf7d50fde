"""All that a game took from outside while it was played."""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile
from math import ceil, inf
from typing import Any, Literal

from pydantic import TypeAdapter

from lander_cli.errors import LanderError
from lander_cli.model.settings import Mission

MAX_FRAMES, MAX_MEGABYTES = 1_000_000, 500  # of a tape; unpacked
_TAIL_FRAMES, _FRAME_TIME = 180, 1000 / 60
_PRESSES = ("keydown", "pointerdown", "touchstart")
_RELEASES: dict[Any, Any] = {768: 769, 1025: 1026} | {  # pygame's for a key and a mouse button
    f"{device}down": f"{device}up" for device in ("key", "pointer", "mouse")
}
_LETS_GO = 15  # frames after the outcome
_PYGAME_EVENTS = {768: "keydown", 769: "keyup"}
_PYGAME_KEYS = {13: "Enter", 27: "Escape", 32: "Space"} | {
    (1 << 30) + 79 + n: f"Arrow{way}" for n, way in enumerate(("Right", "Left", "Down", "Up"))
}

Frame = tuple[float, list[dict[str, Any]]]  # its time in ms, and its events


@dataclass
class Tape:
    """It begins where the game does, so a later attempt's holds the earlier ones.

    Attributes:
        setup: The seed, the date, the window and the saved data at the start.
        first: The frame from which this attempt's craft is looked for.
        earlier: How many attempts were played before that frame. An older tape does not say.
    """

    host: Literal["browser", "pygame"]
    setup: dict[str, Any]
    frames: list[Frame] = field(default_factory=list)
    first: int = 0
    earlier: int | None = None

    def outcomes_due(self, start: float | None) -> float:
        """Return after how many outcomes a craft from before `first` may be this attempt's.

        `start` is when it began as stored. If a press led to that, it cannot begin by itself.
        """
        if self.earlier is not None:
            return self.earlier
        waiting = takewhile(lambda frame: frame[0] <= (start or 0.0), self.frames[self.first :])
        return inf if any(is_press(event) for _, events in waiting for event in events) else 1

    def continues(self, other: "Tape") -> bool:
        """Whether this is a later attempt of the same session."""
        played = max(len(other.frames) - _TAIL_FRAMES, 0)
        return (
            self.setup["seed"] == other.setup["seed"]
            and other.first < played <= self.first
            and self.frames[:played] == other.frames[:played]
        )

    def with_tail(self) -> "Tape":
        """Add three seconds, for a landing that comes later and for a video's end.

        Their only input is that the player lets go of any keys and buttons, after a moment.
        """
        last = self.frames[-1][0]
        tail: list[Frame] = [
            (round(last + (n + 1) * _FRAME_TIME, 1), []) for n in range(_TAIL_FRAMES)
        ]
        tail[_LETS_GO][1].extend(self._releases())
        return replace(self, frames=self.frames + tail)

    def _releases(self) -> list[dict[str, Any]]:
        due: dict[tuple[Any, ...], dict[str, Any]] = {}
        for event in (event for _, events in self.frames for event in events):
            field = "number" if event.get("type") == "pygame" else "type"
            kind, values = event.get(field), event.get("values", event)
            which = values.get("code") or values.get("key") or values.get("button", 0)
            if release := _RELEASES.get(kind):
                at_rest = {k: v for k, v in event.items() if k not in ("repeat", "buttons")}
                due[release, which] = at_rest | {field: release}
            else:
                due.pop((kind, which), None)
        return list(due.values())

    def fitted(self, mission: Mission) -> Mission:
        """Give a mission more time than this tape has, since only the game can say TIMEOUT."""
        seconds = float(ceil((len(self.frames) + 2) / mission.sim.rate))
        sim = mission.sim.model_copy(update={"max_time": seconds})
        return mission.model_copy(update={"sim": sim})

    def keys_held(self) -> Iterator[tuple[float, str]]:
        """Yield each time from which other keys are down, and their names."""
        held: dict[str, None] = {}
        for time, events in self.frames:
            for event in events:
                if kind := _PYGAME_EVENTS.get(event.get("number", 0)):
                    code = event.get("values", {}).get("key", 0)
                    name = _PYGAME_KEYS.get(code) or (chr(code) if 32 < code < 127 else str(code))
                else:
                    kind, name = event.get("type"), str(event.get("code") or event.get("key"))
                if kind == "keydown":
                    held[name] = None
                elif kind == "keyup":
                    held.pop(name, None)
                elif kind == "blur":
                    held.clear()
            if events:
                yield time, " ".join(held)

    def packed(self) -> str:
        return packed(vars(self))

    @classmethod
    def unpacked(cls, text: str, where: str) -> "Tape":
        try:
            tape = TypeAdapter(cls).validate_python(unpacked(text))
            if (
                0 < len(tape.frames) <= MAX_FRAMES + _TAIL_FRAMES
                and type(tape.setup["seed"]) is int
            ):
                return tape
        except (ValueError, KeyError):
            pass
        raise LanderError("has a damaged recording", where, "Restore it, or delete it.")


def is_press(event: dict[str, Any]) -> bool:
    values = event.get("values", ())  # of one of pygame's
    return event.get("type") in _PRESSES or "key" in values or "button" in values


def packed(value: Any) -> str:
    return b64encode(zlib.compress(json.dumps(value, separators=(",", ":")).encode())).decode()


def unpacked(text: str) -> Any:
    """Raises ValueError."""
    try:
        return json.loads(zlib.decompressobj().decompress(b64decode(text), MAX_MEGABYTES * 10**6))
    except (zlib.error, RecursionError) as error:
        raise ValueError(error) from None
