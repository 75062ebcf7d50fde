"""Held keys become controls, a frame at a time. Key logs and live keys both go through here."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from lander_cli.controls.default_keys import DEFAULT_KEYS
from lander_cli.errors import quoted, suggest
from lander_cli.kinds.protocol import Kind
from lander_cli.kinds.settings import Mission, SettingError

# For each key, the controls that it sets while it is held, and the levers that it moves.
Bindings = Mapping[str, Mapping[str, float]]

STEP = "_step"  # `throttle_step` moves the throttle's lever by so much a second
POINTER = "Pointer"  # pressed by a pointer event that names no key

# A key's `code`, its legacy `keyCode`, and what else `key` or a person may call it.
_NAMED: dict[str, tuple[int | None, str]] = {
    "ArrowLeft": (37, "left"),
    "ArrowUp": (38, "up"),
    "ArrowRight": (39, "right"),
    "ArrowDown": (40, "down"),
    "Space": (32, "spacebar"),
    "Backspace": (8, ""),
    "Tab": (9, ""),
    "Enter": (13, "return"),
    "Shift": (16, "shiftleft shiftright"),
    "Control": (17, "ctrl controlleft controlright"),
    "Alt": (18, "altleft altright"),
    "Escape": (27, "esc"),
    "PageUp": (33, ""),
    "PageDown": (34, ""),
    "End": (35, ""),
    "Home": (36, ""),
    "Semicolon": (186, ";"),
    "Equal": (187, "="),
    "Comma": (188, ","),
    "Minus": (189, "-"),
    "Period": (190, "."),
    "Slash": (191, "/"),
    "BracketLeft": (219, "["),
    "BracketRight": (221, "]"),
    POINTER: (None, ""),
    **{f"Key{chr(code)}": (code, chr(code).lower()) for code in range(65, 91)},
    **{f"Digit{digit}": (48 + digit, str(digit)) for digit in range(10)},
    **{f"Numpad{digit}": (96 + digit, "") for digit in range(10)},
    **{f"F{number}": (111 + number, "") for number in range(1, 13)},
}
_BY_NUMBER = {number: code for code, (number, _) in _NAMED.items()}
_BY_WORD = {
    word: code for code, (_, words) in _NAMED.items() for word in (code.lower(), *words.split())
}


def key_named(text: str, numbered: bool = False) -> str:
    """Return a key's `code` from any spelling: `KeyW`, `w` or `87`.

    If `numbered`, 8 is a keyCode.
    """
    word = text.strip().casefold()
    if text and not word:
        return "Space"
    if re.fullmatch(r"[0-9]{1,3}(\.0+)?", word) and (numbered or len(word) > 1):
        return _BY_NUMBER.get(int(float(word)), word)
    return _BY_WORD.get(word.replace(" ", "").replace("_", ""), word)


def bindings_for(kind: Kind[Any], mission: Mission) -> Bindings:
    """Return the kind's keys under the mission's `[keys]`. Raises SettingError."""
    ranges = {c.name: (c.low, c.high) for c in kind.controls if c.steers is None}
    ranges |= {name + STEP: (-1e6, 1e6) for name in ranges}
    own: dict[str, Mapping[str, float]] = {}
    for name, actions in mission.keys.items():
        for action, value in actions.items():
            key = f"keys.{name}.{action}"
            if action not in ranges:
                raise SettingError(key, "unknown key", suggest(action, ranges))
            low, high = ranges[action]
            if not low <= value <= high:
                remedy = f"Give a number from {low:g} to {high:g}."
                raise SettingError(key, f"cannot be {quoted(value)}", remedy)
        own[key_named(name)] = actions  # a later layer may spell the same key another way
    return {**DEFAULT_KEYS.get(mission.kind, {}), **own}


class Keyboard:
    """Turns key events into controls. Pass it a frame's events, and then call `next_frame`.

    A control is its largest held value plus its most negative one, so that opposite keys cancel
    and two keys for one thing are no stronger than one. That is multiplied by its lever.
    """

    def __init__(self, bindings: Bindings, controls: Sequence[str], rate: float) -> None:
        self._bindings = bindings
        self._levers = {name: _Lever(rate) for name in controls}
        self._held: set[str] = set()
        self._fresh: set[str] = set()  # pressed since the last frame, even if released again
        self.settled = True  # whether the next frame would equal the last, without a new event

    def press(self, key: str) -> None:
        if key not in self._held:  # a held key repeats its keydown
            self._held.add(key)
            self._fresh.add(key)

    def release(self, key: str) -> None:
        self._held.discard(key)

    def release_all(self) -> None:
        self._held.clear()

    def next_frame(self) -> dict[str, float]:
        active = [self._bindings[key] for key in self._held | self._fresh if key in self._bindings]
        self.settled = self._fresh <= self._held
        self._fresh.clear()
        controls = {}
        for name, lever in self._levers.items():
            if lever.move(_combined(active, name + STEP)):
                self.settled = False
            controls[name] = _combined(active, name) * lever.position + 0.0
        return controls


class _Lever:
    """A setting from 0 to 1.

    It moves by counting frames, so that 2 s at 0.5 a second is exactly 1.
    """

    def __init__(self, rate: float) -> None:
        self.position = self._start = 1.0
        self._rate, self._speed, self._frames = rate, 0.0, 0

    def move(self, speed: float) -> bool:
        """Move for one frame at this speed, and return whether the lever can move further."""
        if speed != self._speed:
            self._start, self._speed, self._frames = self.position, speed, 0
        if not speed:
            return False
        self._frames += 1
        self.position = min(max(self._start + speed * self._frames / self._rate, 0.0), 1.0)
        return self.position != (1.0 if speed > 0.0 else 0.0)


def _combined(active: Sequence[Mapping[str, float]], action: str) -> float:
    values = [0.0, *(actions[action] for actions in active if action in actions)]
    return max(values) + min(values)
