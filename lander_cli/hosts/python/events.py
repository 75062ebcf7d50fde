"""pygame's events, keys, mouse and timers. The game reads a queue that is kept here.

A tape holds what the player did. What pygame makes of that is up to the game, and is worked out
here: which events are blocked, how a key repeats, and where the game puts the pointer.
"""

import json
from collections import deque
from collections.abc import Iterator
from operator import le
from typing import Any

import pygame

from lander_cli.hosts.python.clocks import Clock
from lander_cli.hosts.python.session import Session

_MOST_SHOWS = 64  # in a frame; a loop that only shows pictures then gets the next
_MOST_POLLS = 200  # in a frame; a loop that waits for input then gets the next
_REPEAT = -1  # the timer of the key that repeats
_MOUSE = (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEMOTION)
_real_get, _real_pump = pygame.event.get, pygame.event.pump
_real_set_mode, _real_set_pos = pygame.display.set_mode, pygame.mouse.set_pos


class Held(dict[int, int]):
    """The scan code of each key that is down, read as `key.get_pressed()` is."""

    def __getitem__(self, key: int) -> bool:
        return key in self

    def __iter__(self) -> Iterator[bool]:
        return (code in self.values() for code in range(len(self)))

    def __len__(self) -> int:
        return 512


class Input:
    def __init__(self, session: Session, clock: Clock) -> None:
        self._session, self._clock = session, clock
        self._queue: deque[Any] = deque()
        self._arrived: list[dict[str, Any]] = []  # in this frame, and not yet looked for
        self._timers: dict[int, list[Any]] = {}  # when each is due, its period, loops and event
        self._asked, self._pumped, self._polls = False, False, 0  # in this frame
        self._is_due = False  # whether a pump has yet to take its events
        self._blocks_all, self._excepted = False, set[int]()
        self.repeat, self.takes_text, self.resizable = (0, 0), True, False
        self._warp: tuple[int, ...] | None = None  # where the game has put the real pointer
        self.held: dict[int, int] = {}
        self.changed: dict[int, dict[int, int]] = {pygame.KEYDOWN: {}, pygame.KEYUP: {}}
        self.buttons: set[Any] = set()
        self.mods, self.position, self._last_position = 0, (0, 0), (0, 0)
        session.on_event |= {
            "pygame": self._arrived.append,
            "keydown": self._key,
            "keyup": self._key,
        }
        session.on_event["blur"] = self._blur
        self._shows, self._had_input = 0, False  # in this frame; and in the one before
        session.on_frame.append(self._end_frame)

    def state(self) -> "Input":
        """Let the game ask about the keys or the mouse, which are as its last events left them."""
        self._polls += 1
        if self._polls > _MOST_POLLS:
            self._session.end_frame(idle=True)
        self._asked, self._session.is_loading = True, False
        if self._is_due:
            self._take()
        return self

    def pump(self) -> None:
        """While a game is loading, this only keeps its window alive."""
        if not self._session.is_loading:
            self._look()
            return
        self._is_due = True
        if self._session.recording:
            _real_pump()

    def get(self, eventtype: Any = None, pump: bool = True, exclude: Any = None) -> list[Any]:
        self._look(pump)
        taken = [
            e
            for e in self._queue
            if _is_among(e, eventtype, True) and not _is_among(e, exclude, False)
        ]
        self._queue = deque(e for e in self._queue if not any(e is each for each in taken))
        return taken

    def peek(self, eventtype: Any = None, pump: bool = True) -> Any:
        self._look(pump)
        return any(_is_among(event, eventtype, True) for event in self._queue)

    def poll(self) -> Any:
        self._look()
        return self._queue.popleft() if self._queue else pygame.event.Event(pygame.NOEVENT)

    def wait(self, timeout: int = 0) -> Any:
        until = self._clock.now() + timeout
        while not self.state()._take() and (timeout <= 0 or self._clock.now() < until):
            self._session.end_frame(idle=True)
        return self.poll()

    def post(self, event: Any) -> bool:
        if self.get_blocked(event.type):
            return False
        self._queue.append(event)
        return True

    def get_blocked(self, types: Any) -> bool:
        return any(self._blocks_all != (each in self._excepted) for each in _listed(types))

    def block(self, types: Any, blocked: bool) -> None:
        if types is None:
            self._blocks_all, self._excepted = blocked, set()
        elif blocked == self._blocks_all:
            self._excepted.difference_update(_listed(types))
        else:
            self._excepted.update(_listed(types))
        self._queue = deque(event for event in self._queue if not self.get_blocked(event.type))

    def set_repeat(self, delay: int = 0, interval: int = 0) -> None:
        if min(delay, interval) < 0:
            raise ValueError("delay and interval parameters must be positive")
        self.repeat = delay, interval or delay

    def set_pos(self, *place: Any) -> None:
        x, y = map(int, place if len(place) == 2 else place[0])
        rel = x - self.position[0], y - self.position[1]
        self.position = self._warp = x, y
        if any(rel):
            buttons = tuple(int(n in self.buttons) for n in (1, 2, 3))
            self.post(pygame.event.Event(pygame.MOUSEMOTION, pos=(x, y), rel=rel, buttons=buttons))
        if self._session.recording:
            _real_set_pos(x, y)

    def set_timer(self, event: Any, millis: int, loops: int = 0) -> None:
        event = pygame.event.Event(event) if isinstance(event, int) else event
        self._timers.pop(event.type, None)
        if millis > 0:
            self._timers[event.type] = [self._clock.now() + millis, millis, int(loops), event]

    def moved(self) -> tuple[int, int]:
        (x, y), (last_x, last_y) = self.state().position, self._last_position
        self._last_position = x, y
        return x - last_x, y - last_y

    def ends_frame(self) -> bool:
        """Whether showing a picture ends a frame, and is not just more of the picture before."""
        self._shows += 1
        if self._asked or self._shows > _MOST_SHOWS:
            return True
        has_waited = not self._session.report.keys().isdisjoint(("waited", "limit"))
        return not self._session.is_loading and (has_waited or not self._had_input)

    def _look(self, pump: bool = True) -> None:
        """A game that looks, waits and looks again has gone round its loop."""
        if self._clock.has_waited and self._pumped:
            self._session.end_frame()
        self.state()
        if pump:
            self._take()

    def _take(self) -> deque[Any]:
        """Take this frame's events, the first time that the game looks for any."""
        if not self._pumped:
            self._pumped, self._is_due, self._clock.has_waited = True, False, False
            if self._session.recording and pygame.display.get_init():
                self._note_real_events()
            self._take_arrived()
            self._fire_timers()
        return self._queue

    def _note_real_events(self) -> None:
        for event in _real_get():
            if event.type == pygame.MOUSEMOTION and event.pos == self._warp:
                self._warp = None
                continue
            values = json.loads(json.dumps(event.dict, default=lambda _: None))
            noted = {"type": "pygame", "number": event.type, "values": values}
            noted |= {"resizable": self.resizable} if event.type == pygame.VIDEORESIZE else {}
            self._arrived.append(noted)
            self._session.note(noted)

    def _end_frame(self) -> None:
        self._had_input, self._asked, self._pumped = self._asked, False, False
        self._polls, self._shows = 0, 0
        for keys in self.changed.values():
            keys.clear()

    def _take_arrived(self) -> None:
        for noted in self._arrived:
            values = {k: tuple(v) if type(v) is list else v for k, v in noted["values"].items()}
            event = pygame.event.Event(noted["number"], values)
            if not self._could_arrive(event, noted):
                continue
            self.post(event)
            if event.type in self.changed:
                self._repeat_key(event)
                self.mods, self.changed[event.type][event.key] = event.mod, event.scancode
                self.held.pop(event.key, None)
                self.held |= {event.key: event.scancode} if event.type == pygame.KEYDOWN else {}
            elif event.type in _MOUSE:
                self.position, button = event.pos, {values.get("button", 0)}
                self.buttons = (
                    self.buttons | button
                    if event.type == pygame.MOUSEBUTTONDOWN
                    else self.buttons - button
                )
            elif event.type == pygame.VIDEORESIZE and not self._session.recording:
                _real_set_mode(event.size)
        self._arrived.clear()

    def _could_arrive(self, event: Any, noted: dict[str, Any]) -> bool:
        """A change may have made the window smaller or fixed, or have turned typing off."""
        if event.type in _MOUSE and not self.buttons - {0}:  # a drag may leave the window
            window = pygame.display.get_surface()
            return not window or all(map(le, event.pos, window.get_size()))
        if event.type == pygame.VIDEORESIZE:
            return self.resizable or not noted.get("resizable")
        if event.type == pygame.KEYDOWN:
            return event.key not in self.held
        return self.takes_text or event.type != pygame.TEXTINPUT

    def _repeat_key(self, event: Any) -> None:
        """The last key that went down repeats, until it comes up."""
        delay, interval = self.repeat
        if event.type == pygame.KEYDOWN and delay:
            self._timers[_REPEAT] = [self._clock.now() + delay, interval, 0, event]
        elif _REPEAT in self._timers and self._timers[_REPEAT][3].key == event.key:
            del self._timers[_REPEAT]

    def _blur(self, _: Any) -> None:
        self.held.clear()
        self._timers.pop(_REPEAT, None)

    def _fire_timers(self) -> None:
        for kind, timer in list(self._timers.items()):
            while timer[0] <= self._clock.now() and kind in self._timers:
                timer[0], timer[2] = timer[0] + timer[1], timer[2] - 1
                self.post(timer[3])
                if timer[2] == 0:
                    del self._timers[kind]

    def _key(self, noted: dict[str, Any]) -> None:
        """Take an event of a key log, which names its key as a browser does."""
        code, symbol = noted["code"], noted["key"] if len(noted["key"]) == 1 else ""
        side = {"Left": "L", "Right": "R"}.get(code.removeprefix(noted["key"]), "")
        word = {"Enter": "RETURN", "Control": "CTRL"}.get(noted["key"], noted["key"])
        name = side + word.removeprefix("Arrow").upper()
        name = f"KP_{code.removeprefix('Numpad').upper()}" if code.startswith("Numpad") else name
        key = getattr(pygame, f"K_{name}", ord(symbol) if symbol else 0)
        values = {
            "key": key,
            "mod": 0,
            "unicode": symbol,
            "scancode": getattr(pygame, f"KSCAN_{name}", 0),
        }
        number = pygame.KEYDOWN if noted["type"] == "keydown" else pygame.KEYUP
        self._arrived.append({"number": number, "values": values})


def _is_among(event: Any, types: Any, if_none: bool) -> bool:
    return if_none if types is None else event.type in _listed(types)


def _listed(types: Any) -> Any:
    return [types] if isinstance(types, int) else types
