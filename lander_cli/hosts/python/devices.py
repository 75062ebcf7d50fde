"""pygame's events, keys, mouse, timers and window. The game reads a queue that is kept here."""

import json
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import pygame

from lander_cli.hosts.python import sound
from lander_cli.hosts.python.clocks import Clock
from lander_cli.hosts.python.session import Session

_MOST_SHOWS = 64  # in a frame; a loop that only shows pictures then gets the next
_MOST_POLLS = 200  # in a frame; a loop that waits for input then gets the next
_real = SimpleNamespace(
    get=pygame.event.get,
    Clock=pygame.time.Clock,
    Info=pygame.display.Info,
    set_mode=pygame.display.set_mode,
    save=pygame.image.save,
    quit=pygame.quit,
)


class _Held(dict[int, int]):
    """The scan code of each key that is down, read as `key.get_pressed()` is."""

    def __getitem__(self, key: int) -> bool:
        return key in self

    def __iter__(self) -> Iterator[bool]:
        return (code in self.values() for code in range(len(self)))

    def __len__(self) -> int:
        return 512


class _Input:
    def __init__(self, session: Session, clock: Clock) -> None:
        self._session, self._clock = session, clock
        self._queue: deque[Any] = deque()
        self._arrived: list[dict[str, Any]] = []  # in this frame, and not yet looked for
        self._timers: dict[int, list[Any]] = {}  # when each is due, its period, loops and event
        self._pumped, self._polls = False, 0
        self.held: dict[int, int] = {}
        self.changed: dict[int, dict[int, int]] = {pygame.KEYDOWN: {}, pygame.KEYUP: {}}
        self.buttons: set[Any] = set()
        self.mods, self.position, self._last_position = 0, (0, 0), (0, 0)
        session.on_event |= {
            "pygame": self._arrived.append,
            "keydown": self._key,
            "keyup": self._key,
        }
        session.on_event["blur"] = lambda _: self.held.clear()
        self._shows, self._had_input = 0, False  # in this frame; and in the one before
        session.on_frame.append(self._end_frame)

    def pump(self) -> "_Input":
        """Take this frame's events, the first time that the game looks for any."""
        self._polls += 1
        if self._polls > _MOST_POLLS:
            self._session.end_frame(idle=True)
        if not self._pumped:
            self._pumped, self._clock.has_waited = True, False
            for event in (
                _real.get() if self._session.recording and pygame.display.get_init() else ()
            ):
                values = json.loads(json.dumps(event.dict, default=lambda _: None))
                self._arrived.append({"type": "pygame", "number": event.type, "values": values})
                self._session.note(self._arrived[-1])
            self._take_arrived()
            self._fire_timers()
        return self

    def get(self, eventtype: Any = None, pump: bool = True, exclude: Any = None) -> list[Any]:
        self._look()
        taken = [
            e
            for e in self._queue
            if _is_among(e, eventtype, True) and not _is_among(e, exclude, False)
        ]
        self._queue = deque(e for e in self._queue if not any(e is each for each in taken))
        return taken

    def peek(self, eventtype: Any = None, pump: bool = True) -> Any:
        self._look()
        return any(_is_among(event, eventtype, True) for event in self._queue)

    def poll(self) -> Any:
        self._look()
        return self._queue.popleft() if self._queue else pygame.event.Event(pygame.NOEVENT)

    def wait(self, timeout: int = 0) -> Any:
        until = self._clock.now() + timeout
        while not self.pump()._queue and (timeout <= 0 or self._clock.now() < until):
            self._session.end_frame(idle=True)
        return self.poll()

    def post(self, event: Any) -> bool:
        if pygame.display.get_init() and pygame.event.get_blocked(event.type):
            return False
        self._queue.append(event)
        return True

    def set_timer(self, event: Any, millis: int, loops: int = 0) -> None:
        event = pygame.event.Event(event) if isinstance(event, int) else event
        self._timers.pop(event.type, None)
        if millis > 0:
            self._timers[event.type] = [self._clock.now() + millis, millis, int(loops), event]

    def moved(self) -> tuple[int, int]:
        (x, y), (last_x, last_y) = self.pump().position, self._last_position
        self._last_position = x, y
        return x - last_x, y - last_y

    def ends_frame(self) -> bool:
        """Whether showing a picture ends a frame, and is not just more of the picture before."""
        self._shows += 1
        has_waited = not self._session.report.keys().isdisjoint(("waited", "limit"))
        return self._pumped or has_waited or not self._had_input or self._shows > _MOST_SHOWS

    def _look(self) -> None:
        """A game that looks, waits and looks again has gone round its loop."""
        if self._clock.has_waited and self._pumped:
            self._session.end_frame()
        self.pump()

    def _end_frame(self) -> None:
        self._had_input, self._pumped, self._polls, self._shows = self._pumped, False, 0, 0
        for keys in self.changed.values():
            keys.clear()

    def _take_arrived(self) -> None:
        for noted in self._arrived:
            values = {k: tuple(v) if type(v) is list else v for k, v in noted["values"].items()}
            self.post(event := pygame.event.Event(noted["number"], values))
            if event.type in self.changed:
                self.mods, self.changed[event.type][event.key] = event.mod, event.scancode
                self.held.pop(event.key, None)
                self.held |= {event.key: event.scancode} if event.type == pygame.KEYDOWN else {}
            elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEMOTION):
                self.position, button = event.pos, {values.get("button", 0)}
                self.buttons = (
                    self.buttons | button
                    if event.type == pygame.MOUSEBUTTONDOWN
                    else self.buttons - button
                )
            elif event.type == pygame.VIDEORESIZE and not self._session.recording:
                _real.set_mode(event.size)
        self._arrived.clear()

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
    return (
        if_none if types is None else event.type in ([types] if isinstance(types, int) else types)
    )


def _frame_clock(session: Session, clock: Clock) -> type:
    class FrameClock:
        def __init__(self) -> None:
            self._real, self._last, self._steps = _real.Clock(), int(clock.now()), deque([0], 10)
            self._frame: object = None
            self._limit = 0.0

        def tick(self, framerate: float = 0) -> int:
            if self._frame is session.report:  # its loop shows no picture
                session.end_frame()
            # The times of a tape cannot follow a limit. Of several, the lowest sets the pace.
            self._limit = float(framerate)
            limits = self._limit, session.report.get("limit", 0.0)
            session.report["limit"] = min(filter(None, limits), default=0.0)
            if session.recording:
                self._real.tick(framerate)
            now, self._frame, clock.has_waited = int(clock.now()), session.report, True
            self._steps.append(now - self._last)
            self._last = now
            return self._steps[-1]

        def get_time(self) -> int:
            return self._steps[-1]

        def get_fps(self) -> float:
            return 1000 * len(self._steps) / sum(self._steps) if any(self._steps) else 0.0

        def get_rawtime(self) -> int:
            """Under a limit that is the time that the machine took, without the wait."""
            if not self._limit:
                return self._steps[-1]
            return int(session.answer("Clock.get_rawtime", self._real.get_rawtime))

        tick_busy_loop = tick

    return FrameClock


def replace(session: Session, clock: Clock) -> None:
    given = _Input(session, clock)

    def put(module: Any, **functions: Any) -> None:
        vars(module).update(
            {name: each for name, each in functions.items() if hasattr(module, name)}
        )

    def wait(milliseconds: int) -> int:
        time.sleep(milliseconds / 1000)  # the game's own, unless this is another thread
        return int(milliseconds)

    def answered(name: str, ask: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *args: session.answer(name, lambda: ask(*args))

    def showing(show: Callable[..., None]) -> Callable[..., None]:
        def shown(*args: Any) -> None:
            if session.recording or not pygame.display.get_surface():
                show(*args)
            if threading.current_thread() is threading.main_thread() and given.ends_frame():
                session.end_frame()

        return shown

    def set_mode(size: Any = (0, 0), flags: int = 0, *args: Any, **keywords: Any) -> Any:
        chosen = bool(flags & pygame.FULLSCREEN and not flags & pygame.SCALED) or not all(size)
        if session.recording:
            surface = _real.set_mode(size, flags, *args, **keywords)
            session.answer("window", surface.get_size) if chosen else None
            return surface
        return _real.set_mode(session.answer("window", lambda: size) if chosen else size)

    def info() -> Any:
        real = _real.Info()
        width, height = session.answer("desktop", lambda: (real.current_w, real.current_h))
        rest = {name: getattr(real, name) for name in dir(real) if name[0] != "_"}
        return SimpleNamespace(**rest | {"current_w": width, "current_h": height})

    def quit() -> None:
        session.has_quit = True
        _real.quit()

    def joystick(*args: Any, real: Any = pygame.joystick.Joystick) -> Any:
        session.outside("a joystick")
        return real(*args)

    put(
        pygame.event,
        get=given.get,
        peek=given.peek,
        poll=given.poll,
        wait=given.wait,
        post=given.post,
    )
    put(
        pygame.event,
        pump=lambda: given.peek() and None,
        clear=lambda *a, **k: given.get(*a, **k) and None,
    )
    put(
        pygame.key,
        get_pressed=lambda: _Held(given.pump().held),
        get_just_pressed=lambda: _Held(given.pump().changed[pygame.KEYDOWN]),
        get_just_released=lambda: _Held(given.pump().changed[pygame.KEYUP]),
        get_mods=lambda: given.pump().mods,
    )
    put(
        pygame.mouse,
        get_pos=lambda: given.pump().position,
        get_rel=given.moved,
        get_pressed=lambda num_buttons=3: tuple(
            n + 1 in given.pump().buttons for n in range(num_buttons)
        ),
    )
    for module in (pygame, pygame.time):
        put(module, Clock=_frame_clock(session, clock))
    put(
        pygame.time,
        get_ticks=lambda: int(clock.now()),
        wait=wait,
        delay=wait,
        set_timer=given.set_timer,
    )
    put(pygame.display, flip=showing(pygame.display.flip), update=showing(pygame.display.update))
    put(pygame.display, set_mode=set_mode, Info=info)
    put(pygame.joystick, Joystick=joystick)
    put(pygame, quit=quit)
    with suppress(NotImplementedError):  # pygame can be built without sound
        music = pygame.mixer.music
        sound.replace(session)
        for module, name in ((pygame.mixer, "get_busy"), (music, "get_busy"), (music, "get_pos")):
            put(module, **{name: answered(f"{module.__name__}.{name}", getattr(module, name))})
    for module, name in (
        (pygame.key, "get_focused"),
        (pygame.mouse, "get_focused"),
        (pygame.display, "get_active"),
        (pygame.display, "get_desktop_sizes"),
    ):
        put(module, **{name: answered(f"{module.__name__}.{name}", getattr(module, name))})
    session.take_picture = lambda path: _real.save(pygame.display.get_surface(), path)
