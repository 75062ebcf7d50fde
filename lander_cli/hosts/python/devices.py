"""Puts a game's input, clock and window in the place of pygame's."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import pygame

from lander_cli.hosts.python import sound
from lander_cli.hosts.python.clocks import Clock
from lander_cli.hosts.python.events import Held, Input
from lander_cli.hosts.python.session import Session

_real = SimpleNamespace(
    Clock=pygame.time.Clock,
    Info=pygame.display.Info,
    set_mode=pygame.display.set_mode,
    save=pygame.image.save,
    quit=pygame.quit,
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
    given, synced = Input(session, clock), False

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
            session.report |= {"vsync": True} if synced else {}
            if threading.current_thread() is threading.main_thread() and given.ends_frame():
                session.end_frame()

        return shown

    def set_mode(
        size: Any = (0, 0), flags: int = 0, depth: int = 0, display: int = 0, vsync: int = 0
    ) -> Any:
        nonlocal synced
        synced, given.resizable = bool(vsync), bool(flags & pygame.RESIZABLE)
        chosen = bool(flags & pygame.FULLSCREEN and not flags & pygame.SCALED) or not all(size)
        question = f"window {size[0]} {size[1]}" if any(size) else "window"
        if session.recording:
            surface = _real.set_mode(size, flags, depth, display, vsync)
            session.answer(question, surface.get_size) if chosen else None
            return surface
        return _real.set_mode(session.answer(question, lambda: size) if chosen else size)

    def typing(takes_text: bool, switch: Callable[[], None]) -> Callable[[], None]:
        def switched() -> None:
            given.takes_text = takes_text
            switch()

        return switched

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
        pump=given.pump,
        get_blocked=given.get_blocked,
        set_blocked=lambda types: given.block(types, True),
        set_allowed=lambda types: given.block(types, False),
        clear=lambda *a, **k: given.get(*a, **k) and None,
    )
    put(
        pygame.key,
        get_pressed=lambda: Held(given.state().held),
        get_just_pressed=lambda: Held(given.state().changed[pygame.KEYDOWN]),
        get_just_released=lambda: Held(given.state().changed[pygame.KEYUP]),
        set_repeat=given.set_repeat,
        get_repeat=lambda: given.repeat,
        start_text_input=typing(True, pygame.key.start_text_input),
        stop_text_input=typing(False, pygame.key.stop_text_input),
        get_mods=lambda: given.state().mods,
    )
    put(
        pygame.mouse,
        get_pos=lambda: given.state().position,
        set_pos=given.set_pos,
        get_rel=given.moved,
        get_pressed=lambda num_buttons=3: tuple(
            n + 1 in given.state().buttons for n in range(num_buttons)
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
