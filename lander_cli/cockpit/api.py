"""`fly`, as the Python API offers it."""

import asyncio
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lander_cli.backends import open_backend
from lander_cli.cockpit.attempt import Attempt
from lander_cli.cockpit.logbook import Logbook, OnConfig, OnSaved
from lander_cli.cockpit.session import Session
from lander_cli.cockpit.tuning import Tuning
from lander_cli.errors import LanderError, suppress_warnings
from lander_cli.files import PathLike, check_outputs, check_parquet_name, plain_name
from lander_cli.hosts.loopback import announce
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.model.settings import Mission
from lander_cli.numerics.jit import force_mode
from lander_cli.physics import kind_named
from lander_cli.video.options import VideoOptions
from lander_cli.video.painters import Look
from lander_cli.video.renderer import Source, ghosts_of
from lander_cli.video.theme_file import load_theme, theme_in
from lander_cli.workers import children

if TYPE_CHECKING:
    from lander_cli.cockpit.server import Server

_SIZE = 960, 540
_INTERPRETED_STEPS = 3000  # a second; more would take too much of the time between pictures
_PATIENCE = 1.5  # seconds for an engine to answer a step, or to let a signal through
_ENDINGS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


def fly(
    mission: Mission | PathLike,
    output: PathLike | None = None,
    *,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    seed: int | None = None,
    engine: str | None = None,
    engine_protocol: int | None = None,
    engine_timeout: float | None = None,
    ghost: Source | Sequence[Source] = (),
    size: tuple[int, int] | None = None,
    zoom: float = 1.0,
    open_browser: bool = True,
    port: int = 0,
    on_ready: Callable[[str], None] = print,
    on_saved: OnSaved | None = None,
    on_config: OnConfig | None = None,
) -> list[Path]:
    """Serve a page on which a person flies, until they finish. Returns the saved flights' paths.

    Ctrl-C saves the attempt in progress, and then raises KeyboardInterrupt as usual.

    Args:
        mission: A loaded mission, a TOML file, or a built-in mission's name.
        output: The first attempt's file. Later ones get -2, -3 and so on; no file is replaced.
        overrides: Mission keys to change: a mapping of dotted keys, or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
        seed: A seed to use in place of the mission's.
        engine: The command of another program to do the simulating.
        engine_protocol: Not needed. The only protocol is 2.
        engine_timeout: Seconds that the engine may take to start an attempt. The default is 60.
        ghost: One or more flights to race against.
        size: The picture's width and height in pixels. The default is 960×540.
        zoom: Magnify this many times.
        open_browser: Open the page in the default browser.
        port: Serve the page on this port. 0 takes any that is free.
        on_ready: Called with the page's address.
        on_saved: Called with each saved flight and its path.
        on_config: Called with the path of each config that the tuning panel saves.
    """
    try:
        from lander_cli.cockpit.server import Server
    except ModuleNotFoundError:
        remedy = 'In a clone of lander: pip install ".[fly]"'
        raise LanderError("needs websockets", "fly", remedy) from None

    VideoOptions(size=size, zoom=zoom).check(".png")
    ready = partial(announce, on_ready=on_ready, open_browser=open_browser)
    with open_backend(engine, engine_timeout, engine_protocol, _PATIENCE) as backend:
        tuning = Tuning(mission, backend.adopt(Overrides(overrides, config, seed)))
        flown, kind = tuning.mission, kind_named(tuning.mission.kind)
        path = Path(plain_name(flown.name, ".parquet") if output is None else output)
        check_parquet_name(path)
        check_outputs([path], [])
        look = Look(size or _SIZE, zoom=zoom, ghosts=ghosts_of(flown, ghost), live=True)
        if theme := theme_in(tuning.recipe):
            look = replace(look, theme=load_theme(theme))
        logbook = Logbook(path, on_saved, on_config)
        with force_mode(
            kind.several_rows or flown.sim.rate * flown.sim.substeps > _INTERPRETED_STEPS
        ):
            _rehearse(Attempt(flown, backend))
            session = Session(tuning, logbook, look, fits_page=size is None, backend=backend)
            ending = _serve(Server(session, port), ready)
        logbook.save()
        if ending is not None:
            backend.close()  # however it ends
    if ending is not None:
        signal.raise_signal(ending)
    return logbook.saved


def _rehearse(attempt: Attempt) -> None:
    """Fly and judge one frame. That compiles what must be, and finds a rule that cannot be read."""
    with suppress_warnings():
        attempt.advance(1 / attempt.mission.sim.rate)
        attempt.flight()


def _serve(server: "Server", on_ready: Callable[[str], None]) -> int | None:
    """Run the server, and return the signal that ended it, if any.

    Signals wait for steps and saves, but not for an engine that hangs.
    """
    received: list[int] = []
    impatience = threading.Timer(_PATIENCE, children.kill_all)
    with asyncio.Runner() as runner:
        loop = runner.get_loop()

        def end(number: int, _: object) -> None:
            received.append(number)
            loop.call_soon_threadsafe(server.done.set)
            if len(received) == 1:
                impatience.start()

        handlers = {}
        with suppress(ValueError):  # only the main thread has any
            heard = [number for number in _ENDINGS if signal.getsignal(number) != signal.SIG_IGN]
            handlers = {number: signal.signal(number, end) for number in heard}
        try:
            runner.run(server.run(on_ready))
        finally:
            impatience.cancel()
            for number, handler in handlers.items():
                signal.signal(number, handler)
    return received[0] if received else None
