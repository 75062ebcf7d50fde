"""Key logs: a time, an event and a key on each row, as a browser reports them."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from lander_cli.controls.keyboard import (
    MODIFIERS,
    POINTER,
    SIDES,
    Bindings,
    Keyboard,
    bindings_for,
    is_key,
    key_named,
    variant_of,
)
from lander_cli.errors import LanderError, nearest, quoted, warn
from lander_cli.model.settings import Mission
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.physics.kind import Kind
from lander_cli.tables.arrays import TEXT, distinct
from lander_cli.tables.headers import name_key
from lander_cli.tables.sheet import Sheet, Wanted, listed

KEY_COLUMNS = {
    "type": Wanted(aliases=("event", "eventtype")),
    "code": Wanted(),
    "key": Wanted(),
    "keyCode": Wanted(aliases=("which",)),
    "location": Wanted(),
}
_KEY_NAMES = ("code", "key", "keyCode")  # the first that a row fills counts

_PRESS, _RELEASE, _BLUR = range(3)
_KEY_EVENTS = {"keydown": _PRESS, "down": _PRESS, "keyup": _RELEASE, "up": _RELEASE}
_EVENTS = {
    **_KEY_EVENTS,
    **dict.fromkeys(("pointerdown", "mousedown", "touchstart"), _PRESS),
    **dict.fromkeys(("pointerup", "pointercancel", "mouseup", "touchend", "touchcancel"), _RELEASE),
    "blur": _BLUR,
}
# A browser's other events. Any word beyond these may be a lost keyup, and so is refused.
_PASSING = (
    "keypress focus click dblclick contextmenu wheel scroll resize input load visibilitychange "
    "pointermove pointerover pointerout pointerenter pointerleave mousemove mouseover mouseout "
    "mouseenter mouseleave touchmove"
)

_LOCATIONS = dict(zip("12", SIDES, strict=True))
_NO_NUMBER = ("", "0", "229")  # as a keyCode: none, unknown, or taken by an input method
_SYMBOL_KEYS = {key_named(symbol) for symbol in "`1234567890-=[]\\;',./"}

Key = tuple[str, str]  # its name, and its side or shifted symbol
Event = tuple[float, int, int, Key]  # its frame, its row, what happens, and to which key


def is_key_log(sheet: Sheet) -> bool:
    return "type" in sheet and any(name in sheet for name in _KEY_NAMES)


def key_controls(
    kind: Kind[Any], mission: Mission, sheet: Sheet, frames: Floats
) -> tuple[Integers, Floats, dict[str, Floats]]:
    """Return each change of the controls: the row that led to it, its frame, and the new values."""
    bindings, events = bindings_for(kind, mission), list(_events(sheet, frames))
    pressed = dict.fromkeys(key for _, _, action, (key, _) in events if action == _PRESS)
    if idle := [key for key in pressed if key not in bindings]:
        warn(
            f"{sheet.path}: no control is bound to {listed(idle)}; [keys] in the mission binds keys"
        )
    if "code" not in sheet and "keyCode" not in sheet:
        _check_layout(sheet, bindings, events)
    names = kind.stored_controls
    keyboard = Keyboard(bindings, names, mission.sim.rate)
    changes = np.array(list(_changes(keyboard, events, mission.sim.last_frame)), np.float64)
    rows, starts, *values = changes.reshape(-1, 2 + len(names)).T
    return rows.astype(np.int64), starts, dict(zip(names, values, strict=True))


def keys_in(sheet: Sheet, frames: Floats) -> Iterator[tuple[int, str, str, str]]:
    """Yield each event's frame and type, its key, and that key's side or shifted symbol."""
    for frame, row, action, (key, variant) in _events(sheet, frames):
        if action != _BLUR and not is_key(key):
            cause = f"{quoted(key)} is not a key that a log can press in a game"
            raise LanderError(cause, sheet.where(row), "Write its code, such as ArrowUp or KeyW.")
        yield int(min(frame, 2**62)), ("keydown", "keyup", "blur")[action], key, variant


def _changes(keyboard: Keyboard, events: Iterable[Event], last: int) -> Iterator[list[float]]:
    """Yield the controls of each frame on which they may change: at an event, a tap or a lever's
    move.
    """
    frame, row = 0.0, 0
    for due, group in groupby([*events, (np.inf, 0, _BLUR, ("", ""))], itemgetter(0)):
        while not keyboard.settled and frame < min(due, last):
            yield [row, frame, *keyboard.next_frame().values()]
            frame += 1
        if due == np.inf:
            return
        for event in group:
            _, row, action, key = event
            if action == _BLUR:
                keyboard.release_all()
            else:
                (keyboard.press if action == _PRESS else keyboard.release)(*key)
        yield [row, due, *keyboard.next_frame().values()]
        frame = due + 1


def _events(sheet: Sheet, frames: Floats) -> Iterator[Event]:
    words, indexes = distinct(sheet.cells("type").cast(TEXT))
    types = [name_key(word) for word in words]
    for index, word in enumerate(types):
        if word not in _EVENTS and word not in _PASSING.split():
            row, match = int((indexes == index).argmax()), nearest(word, _EVENTS, cutoff=0.75)
            known = "Use keydown, keyup, pointerdown, pointerup or blur."
            remedy = f"Did you mean {match}?" if match else known
            cause = f"unknown event {quoted(words[index])}" if word else "names no event"
            raise LanderError(cause, sheet.where(row), remedy)
    if passing := [word for word in dict.fromkeys(types) if word not in _EVENTS]:
        warn(f"{sheet.path}: ignoring the events {listed(passing)}")

    named = [_keys(sheet, name) for name in _KEY_NAMES]
    held: dict[str, Key] = {}  # by keyCode, which Shift does not change on any layout
    for row, (frame, index, location, code, symbol, (number, _)) in enumerate(
        zip(frames.tolist(), indexes.tolist(), _words(sheet, "location"), *named, strict=True)
    ):
        word = types[index]
        key, variant = code if code[0] else symbol if symbol[0] else (number, "")
        if word in _KEY_EVENTS and not key:
            raise LanderError(f"{word} names no key", sheet.where(row), "Write one, such as Space.")
        if word not in _EVENTS:
            continue
        action = _EVENTS[word]
        if action == _BLUR:
            held.clear()
        elif key in MODIFIERS:
            variant = variant or _LOCATIONS.get(location.strip()[:1], "")
        elif not code[0] and number not in _NO_NUMBER:
            key, variant = (held.setdefault if action == _PRESS else held.pop)(
                number, (key, variant)
            )
        yield frame, row, action, (key or POINTER, variant)


def _words(sheet: Sheet, name: str) -> list[str]:
    if name not in sheet:
        return [""] * len(sheet)
    words, indexes = distinct(sheet.cells(name).cast(TEXT))
    return [words[index] for index in indexes.tolist()]


def _keys(sheet: Sheet, name: str) -> list[Key]:
    words = _words(sheet, name)
    # Only `key` spells the space bar as a space. Elsewhere that is padding.
    keys = {
        word: (key_named(word if name == "key" else word.strip(), name != "key"), variant_of(word))
        for word in set(words)
    }
    return [keys[word] for word in words]


def _check_layout(sheet: Sheet, bindings: Bindings, events: Iterable[Event]) -> None:
    """Warn of a key that may have come up as another symbol than it has on a US keyboard."""
    held: set[str] = set()
    for _, row, action, (key, _) in events:
        if action == _PRESS:
            held.add(key)
        elif action == _BLUR:
            held.clear()
        elif key in held:
            held.remove(key)
        elif (key in _SYMBOL_KEYS or len(key) == 1) and (
            stuck := [
                k for k in sorted(held) if k in bindings and (k in _SYMBOL_KEYS or len(k) == 1)
            ]
        ):
            raise LanderError(
                f"a symbol comes up that never went down, while {stuck[0]} stays held",
                sheet.where(row),
                "If they share a key on your keyboard, log the event's code too, or name that key "
                "here. If not, remove this event.",
            )
