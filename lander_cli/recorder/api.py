"""`record`, as the Python API offers it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from lander_cli.backends.games.game import Game
from lander_cli.backends.games.program import GameProgram
from lander_cli.errors import LanderError
from lander_cli.files import PathLike, check_parquet_name, plain_name
from lander_cli.hosts.loopback import announce
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.recorder.keys import tape_for
from lander_cli.recorder.sources import PageSource, Source, WindowSource
from lander_cli.recorder.takes import OnSaved, Recorded, Shelf, Take


def record(
    game: PathLike,
    output: PathLike | None = None,
    *,
    watch: PathLike | None = None,
    inputs: PathLike | None = None,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    seed: int | None = None,
    engine_timeout: float | None = None,
    port: int = 0,
    open_browser: bool = True,
    on_ready: Callable[[str], None] | None = None,
    on_saved: OnSaved | None = None,
) -> list[Recorded]:
    """Let a person play a real game, and store each attempt as a flight.

    It returns once the tab or the window is closed, or on Ctrl-C, and each attempt has been
    replayed. If the game fails, what was played is stored before LanderError is raised.

    Args:
        game: An `.html` file, or a `.py` file that uses pygame.
        output: The first attempt's file. No file is replaced: a name that is taken gets -2, -3...
        watch: A script that defines the game's state function.
        inputs: A key log that plays instead, with no window, until an outcome or `sim.max_time`.
        overrides: Mission keys to change, such as rules: a mapping, or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
        seed: With `inputs`, the seed of the game's random numbers. The default is 0.
        engine_timeout: Seconds after which a game that is replayed counts as hung. By default, 30.
        port: The port on which a browser game is served. By default, any that is free.
        open_browser: Open a browser game's address.
        on_ready: Called with that address.
        on_saved: Called with each flight and its path, as soon as it is stored.
    """
    program = GameProgram.of(game, watch, engine_timeout)
    named = program.file.parent if program.file.stem in ("index", "main") else program.file
    path = plain_name(named.stem, ".parquet") if output is None else Path(output)
    check_parquet_name(path)
    changes = Overrides(overrides, config, seed)
    with closing(Game(program)) as backend:
        backend.refuse_unused(
            changes, ("sim.rate", "sim.max_time", "table", "seed") if inputs else ()
        )
        shelf = Shelf(backend, path, changes, on_saved)
        if inputs is not None:
            tape = tape_for(program, shelf.mission, inputs, seed or 0)
            shelf.add(backend.play(tape), tape)
            return shelf.checked()
        source: Source
        if program.host == "browser":
            source = PageSource(program, port)
            announce(source.address, on_ready, open_browser)
        else:
            source = WindowSource(replace(program, mode="record"))
        fault = _follow(source, program, shelf)
        recorded = shelf.checked()
    if fault:
        raise fault
    return recorded


def _follow(source: Source, program: GameProgram, shelf: Shelf) -> LanderError | None:
    """Store attempts until the game ends. Another thread does that, so Ctrl-C cuts none in two."""
    takes: dict[str, Take] = {}

    def follow() -> LanderError | None:
        try:
            for session, report in source.reports():
                if "start" in report:
                    takes[session] = Take(program, report["start"], shelf)
                elif "time" in report and session in takes:
                    takes[session].add(report)
            if takes and not (shelf.count or any(take.attempt.frames for take in takes.values())):
                raise takes[session].attempt.why_empty()
        except LanderError as error:
            return error
        finally:
            for take in takes.values():
                take.end()
        return None

    with ThreadPoolExecutor(1) as thread, closing(source):
        following = thread.submit(follow)
        try:
            while not wait([following], 0.2).done:
                pass
        except KeyboardInterrupt:  # which is how a person says that they have finished
            pass
        finally:
            source.stop()
            wait([following])
    return following.result()
