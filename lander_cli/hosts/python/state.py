"""Asks a pygame game for its state."""

import json
import sys
from collections import deque
from enum import Enum
from pathlib import Path
from types import FrameType
from typing import Any

FUNCTION = "lander_state"
_SPELT = {int, float, bool, str, type(None)}
_OWN = str(Path(__file__).parent)


class Watcher:
    """A watch script sees the variables of the game's running functions, and then its globals."""

    def __init__(self, game: dict[str, Any], watch: Path | None) -> None:
        self._game, self._watch = game, watch
        self._scope = _Scope(game) if watch else game
        self._loaded = watch is None
        self.missing: str | None = None  # a name that the script lacked when it was last asked

    def is_defined(self) -> bool:
        return FUNCTION in self._scope or not self._loaded

    def state(self) -> str:
        if not self._loaded and self._watch:
            self._loaded = True
            exec(compile(self._watch.read_bytes(), self._watch, "exec"), self._scope)
        if not self.is_defined():
            return "null"
        try:
            state, self.missing = self._scope[FUNCTION](), None
        except NameError as error:
            if not self._watch:
                raise
            state, self.missing = None, str(error)  # as in a menu, before there is a craft
        if isinstance(state, dict):
            state = {key: _opened(key, value) for key, value in state.items()}
        text = json.dumps(state, default=_plain, skipkeys=True)
        if "NaN" in text or "Infinity" in text:  # which are null, as in a browser
            return json.dumps(json.loads(text, parse_constant=lambda _: None))
        return text


class _Scope(dict[str, Any]):
    def __init__(self, game: dict[str, Any]) -> None:
        super().__init__(__name__="watch")
        self._game = game

    def __missing__(self, name: str) -> Any:
        frame: FrameType | None = sys._getframe(1)
        while frame:
            code = frame.f_code
            theirs = frame.f_globals is not self and not code.co_filename.startswith(_OWN)
            if theirs and name in (*code.co_varnames, *code.co_cellvars) and name in frame.f_locals:
                return frame.f_locals[name]
            frame = frame.f_back
        return self._game[name]


def _opened(key: Any, value: Any) -> Any:
    """Spell the game's own objects by their attributes, alone or in a list, a dict or a Group."""
    if type(value) in _SPELT:
        return value
    if isinstance(value, set | frozenset):
        raise TypeError(f"{key} is a set, which has no order; give it as a sorted list")
    if isinstance(value, dict):
        return {name: _attributes(each) for name, each in value.items()}
    if isinstance(value, list | tuple | deque) or hasattr(value, "sprites"):
        return [_attributes(each) for each in value]
    return _attributes(value)


def _attributes(value: Any) -> Any:
    if type(value) in _SPELT or isinstance(value, dict | list | tuple) or _plain(value) is not None:
        return value
    own = object.__getstate__(value)  # its dict, or that and its slots, or None
    found = {**(own[0] or {}), **own[1]} if isinstance(own, tuple) else own
    if not isinstance(found, dict):
        return value
    # A Sprite keeps its `rect` under a private name, and its groups too.
    return {k.removeprefix("_Sprite__"): v for k, v in found.items() if k != "_Sprite__g"}


def _plain(value: Any) -> Any:
    """Spell what JSON lacks. Pictures, sounds and objects within objects are left out."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Enum):
        return value.name
    if type(value).__module__.startswith("pygame") and hasattr(value, "x"):
        return {name: getattr(value, name) for name in "xyzwh" if hasattr(value, name)}
    return None
