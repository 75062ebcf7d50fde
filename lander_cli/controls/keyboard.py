"""Held keys become controls, a frame at a time. Key logs and live keys both go through here."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from lander_cli.controls.default_keys import DEFAULT_KEYS
from lander_cli.errors import quoted, suggest
from lander_cli.model.settings import Mission, SettingError, UnknownKey
from lander_cli.physics.kind import Kind

# For each key, the controls that it sets while it is held, and the levers that it moves.
Bindings = Mapping[str, Mapping[str, float]]

STEP = "_step"  # `throttle_step` moves the throttle's lever by so much a second
POINTER = "Pointer"  # pressed by a pointer event that names no key

# A key's `code`, its legacy `keyCode`s, and what else `key` or a person may call it. Where
# browsers differ, Chrome's number comes first and Firefox's last.
_NAMED: dict[str, tuple[tuple[int, ...], str]] = {
    "ArrowLeft": ((37,), "left"),
    "ArrowUp": ((38,), "up"),
    "ArrowRight": ((39,), "right"),
    "ArrowDown": ((40,), "down"),
    "Space": ((32,), "spacebar"),
    "Backspace": ((8,), ""),
    "Tab": ((9,), ""),
    "Enter": ((13,), "return"),
    "Shift": ((16,), ""),
    "Control": ((17,), "ctrl"),
    "Alt": ((18, 225), "altgraph"),
    "Meta": ((91, 92, 224), "os win"),
    "ContextMenu": ((93,), "apps"),
    "Pause": ((19,), ""),
    "CapsLock": ((20,), ""),
    "NumLock": ((144,), ""),
    "ScrollLock": ((145,), "scroll"),
    "Escape": ((27,), "esc"),
    "PageUp": ((33,), ""),
    "PageDown": ((34,), ""),
    "End": ((35,), ""),
    "Home": ((36,), ""),
    "PrintScreen": ((44,), ""),
    "Insert": ((45,), ""),
    "Delete": ((46,), "del"),
    "Semicolon": ((186, 59), ";"),
    "Equal": ((187, 61), "="),
    "Comma": ((188,), ","),
    "Minus": ((189, 173), "-"),
    "Period": ((190,), "."),
    "Slash": ((191,), "/"),
    "Backquote": ((192,), "`"),
    "BracketLeft": ((219,), "["),
    "Backslash": ((220,), "\\"),
    "BracketRight": ((221,), "]"),
    "Quote": ((222,), "'"),
    "IntlBackslash": ((226, 60), ""),
    "NumpadMultiply": ((106,), "multiply"),
    "NumpadAdd": ((107,), "add"),
    "NumpadSubtract": ((109,), "subtract"),
    "NumpadDecimal": ((110, 108), "decimal"),
    "NumpadDivide": ((111,), "divide"),
    POINTER: ((), ""),
    **{f"Key{chr(code)}": ((code,), chr(code).lower()) for code in range(65, 91)},
    **{f"Digit{digit}": ((48 + digit,), str(digit)) for digit in range(10)},
    **{f"Numpad{digit}": ((96 + digit,), "") for digit in range(10)},
    **{f"F{number}": ((111 + number,), "") for number in range(1, 25)},
}
_BY_NUMBER = {number: code for code, (numbers, _) in _NAMED.items() for number in numbers}
_BY_WORD = {
    word: code for code, (_, words) in _NAMED.items() for word in (code.lower(), *words.split())
}

MODIFIERS, SIDES = ("Shift", "Control", "Alt", "Meta"), ("Left", "Right")
_US_SYMBOLS = zip('~!@#$%^&*()_+{}|:"<>?', "`1234567890-=[]\\;',./", strict=True)
# Names that say more than which key it is: its side, or that Shift was down. Each gives both.
_VARIANTS = {shifted: (_BY_WORD[plain], shifted) for shifted, plain in _US_SYMBOLS} | {
    word + side.lower(): (key, side)
    for word, key in _BY_WORD.items()
    for side in SIDES
    if key in MODIFIERS
}


def key_named(text: str, numbered: bool = False) -> str:
    """Return a key's name from any spelling: `KeyW`, `w` or `87`.

    That is its `code`, without a modifier's side. If `numbered`, 8 is a keyCode.
    """
    word = text.strip().casefold()
    if text and not word:
        return "Space"
    if re.fullmatch(r"[0-9]{1,3}(\.0+)?", word) and (numbered or len(word) > 1):
        return _BY_NUMBER.get(int(float(word)), word)
    if variant := _VARIANTS.get(_joined(word)):
        return variant[0]
    return _BY_WORD.get(_joined(word), word)


def variant_of(text: str) -> str:
    """Return what `key_named` leaves out: a side, a shifted symbol such as `!`, or nothing."""
    return _VARIANTS.get(_joined(text.strip().casefold()), ("", ""))[1]


def browser_names(key: str, variant: str) -> dict[str, Any]:
    """Return the `code`, `key` and `keyCode` that a browser reports for a key of a US keyboard."""
    numbers, words = _NAMED.get(key, ((), ""))
    symbol = " " if key == "Space" else key[-1] if key[:-1] == "Numpad" else words
    if key in MODIFIERS:
        return {"code": key + (variant or SIDES[0]), "key": key, "keyCode": numbers[0]}
    name = variant or (symbol if len(symbol) == 1 else key)
    return {"code": key, "key": name, "keyCode": numbers[0] if numbers else 0}


def is_key(key: str) -> bool:
    return key in _NAMED and key != POINTER


def _joined(word: str) -> str:
    return word.replace(" ", "").replace("_", "") or word


def bindings_for(kind: Kind[Any], mission: Mission) -> Bindings:
    """Return the kind's keys under the mission's `[keys]`. Raises SettingError."""
    ranges = {c.name: (c.low, c.high) for c in kind.controls if c.steers is None}
    ranges |= {name + STEP: (-1e6, 1e6) for name in ranges}
    own: dict[str, dict[str, Mapping[str, float]]] = {}
    for name, actions in mission.keys.items():
        for action, value in actions.items():
            key = f"keys.{name}.{action}"
            if action not in ranges:
                raise UnknownKey(key, suggest(action, ranges))
            low, high = ranges[action]
            if not low <= value <= high:
                remedy = f"Give a number from {low:g} to {high:g}."
                raise SettingError(key, f"cannot be {quoted(value)}", remedy)
        # A later layer may spell the same key another way.
        own.setdefault(key_named(name), {})[variant_of(name)] = actions
    usual = DEFAULT_KEYS.get(mission.kind, {})
    bindings: dict[str, Mapping[str, float]] = {
        key: actions for key, actions in usual.items() if actions.keys() <= ranges.keys()
    }
    for key, variants in own.items():
        bindings[key] = next(iter(variants.values()))
        if len(variants) > 1:  # only then are the sides, or the symbols, told apart
            bindings |= {key + variant: actions for variant, actions in variants.items()}
    return bindings


class Keyboard:
    """Turns key events into controls. Pass it a frame's events, and then call `next_frame`.

    A control is its largest held value plus its most negative one, so that opposite keys cancel
    and two keys for one thing are no stronger than one. That is multiplied by its lever.
    """

    def __init__(self, bindings: Bindings, controls: Sequence[str], rate: float) -> None:
        self._bindings = bindings
        self._levers = {name: _Lever(rate) for name in controls}
        # By each key and its side, the binding that it went down with.
        self._held: dict[tuple[str, str], str] = {}
        self._fresh: set[str] = set()  # pressed since the last frame, even if released again
        self.settled = True  # whether the next frame would equal the last, without a new event

    def press(self, key: str, variant: str = "") -> None:
        place = key, variant if variant in SIDES else ""
        if place not in self._held:  # a held key repeats its keydown
            self._held[place] = key + variant if key + variant in self._bindings else key
            self._fresh.add(self._held[place])

    def release(self, key: str, variant: str = "") -> None:
        """Release a key. A modifier whose side is not known is released on both."""
        for side in ("", variant) if variant in SIDES else ("", *SIDES):
            self._held.pop((key, side), None)

    def release_all(self) -> None:
        self._held.clear()

    def next_frame(self) -> dict[str, float]:
        held = set(self._held.values())
        active = [self._bindings[key] for key in held | self._fresh if key in self._bindings]
        self.settled = self._fresh <= held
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
