"""Runs a pygame game, with all that it takes from outside replaced or noted."""

import os
import sys
import traceback
from pathlib import Path
from types import ModuleType

from lander_cli.hosts.python import clocks, files, randomness
from lander_cli.hosts.python.session import Recording, Replay, Session
from lander_cli.hosts.python.state import Watcher


def main(mode: str, game: str, watch: str = "") -> None:
    path, module = Path(game), ModuleType("__main__")
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the game prints is no report
    watcher = Watcher(vars(module), Path(watch) if watch else None)
    session: Session = (Recording if mode == "record" else Replay)(channel, watcher)
    try:
        os.chdir(path.parent)
        if isinstance(session, Replay) and session.lines:
            from lander_cli.hosts.python.lines import measure

            session.write_lines = measure(path.parent, session.lines)
        randomness.replace(session)  # before pygame imports NumPy, which seeds itself
        from lander_cli.hosts.python import devices

        devices.replace(session, clocks.replace(session))
        files.replace(session, path.parent)
        module.__file__, sys.modules["__main__"], sys.argv = game, module, [game]
        sys.path.insert(0, str(path.parent))
        session.begin()
        exec(compile(path.read_bytes(), game, "exec", dont_inherit=True), vars(module))
    except SystemExit:
        pass
    except BaseException as error:
        traceback.print_exc()
        # A game that has shut pygame down often draws once more on its way out.
        if not (session.has_quit and type(error).__module__ == "pygame"):
            session.fail(error)
    session.leave()
