"""`review`, as the Python API offers it."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from lander_cli.backends import open_backend
from lander_cli.files import PathLike
from lander_cli.flight.discovery import Paths, as_paths
from lander_cli.flight.tolerance import Bounds
from lander_cli.gate.verify import verify
from lander_cli.hosts.loopback import announce
from lander_cli.missions.overrides import Settings
from lander_cli.reports.report import Report
from lander_cli.reports.results import Result
from lander_cli.reviewer.desk import Desk
from lander_cli.reviewer.rounds import Rounds
from lander_cli.reviewer.server import Server
from lander_cli.workers.parallel import Progress


def review(
    paths: Paths,
    *,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    atol: Bounds = None,
    rtol: Bounds = None,
    ignore: Sequence[str] | None = None,
    refly: bool = False,
    engine: str | None = None,
    engine_timeout: float | None = None,
    game: PathLike | None = None,
    watch: PathLike | None = None,
    since: str | None = None,
    search: float | None = None,
    keep_found: PathLike | None = None,
    strict: bool = False,
    only: Sequence[str] | None = None,
    shard: str | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    port: int = 0,
    open_browser: bool = True,
    on_ready: Callable[[str], None] = print,
    progress: Progress | None = None,
) -> Report[Result]:
    """Serve the report of `verify`, with buttons that accept, until Ctrl-C.

    Returns the report as it then is. If all flights pass, nothing is served.

    Args:
        paths: Flights, and folders to search for them.
        overrides: Mission keys to change: a mapping of dotted keys, or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
        atol: The absolute error allowed: a number, a mapping by column, or "COLUMN=N" texts.
        rtol: The relative error allowed, in the same forms.
        ignore: Columns, or other parts of a record, to leave out of the comparison.
        refly: Let scripts and the autopilot react, and pass a flight whose outcome is the same.
        engine: The command of another program to do the simulating.
        engine_timeout: Seconds that the engine may take for each flight. The default is 60.
        game: A game's `.html` or `.py` file, which replays its recordings in place of an engine.
        watch: A script that defines that game's state function.
        since: A git revision. The report then says what each hunk of the diff from it does.
        search: Seconds in which to look for a new flight on which the two builds differ.
        keep_found: A folder for such flights, as the old build flies them.
        strict: Fail if no flight executes a hunk of a game.
        only: Globs; only flights whose path, or a tail of it, matches one are taken.
        shard: "I/N" takes every Nth flight, starting from the Ith.
        jobs: The number of workers. None picks a number that suits the work.
        scheduler: The address of a Dask cluster to work on.
        port: The port to serve on. The default is any that is free.
        open_browser: Open the page in the default browser.
        on_ready: Called with the page's address.
        progress: Called with the number of items done, and their total.
    """
    verified = partial(
        verify,
        as_paths(paths),
        overrides=overrides,
        config=config,
        atol=atol,
        rtol=rtol,
        ignore=ignore,
        refly=refly,
        engine=engine,
        engine_timeout=engine_timeout,
        game=game,
        watch=watch,
        since=since,
        strict=strict,
        only=only,
        shard=shard,
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
    )

    backend = partial(open_backend, engine, engine_timeout, game=game, watch=watch)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        desk = Desk(Rounds(verified, search, keep_found), backend, Path(folder), jobs, progress)
        with Server(desk, port) as server:
            if desk.report().passed:
                return desk.report()
            desk.page()
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            with suppress(KeyboardInterrupt), ExitStack() as serving:
                serving.callback(server.shutdown)
                announce(server.address, on_ready, open_browser)
                server.attend()
        return desk.report()
