"""The `lander` command: a thin layer over the Python API. Errors become exit codes here."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from lander_cli.cli import console
from lander_cli.cli.help import Command, CommandGroup
from lander_cli.cli.memory import fit_address_limit
from lander_cli.errors import ANNOUNCE_COMPILING, LanderError, LanderWarning, Terminated
from lander_cli.version import __version__

# Each is the function `command` in the module of its name, which imports heavy libraries only
# once it runs.
_JOBS = {
    "Start here": ("demo", "missions", "new", "schema"),
    "Fly": ("run", "fly", "replay"),
    "Look at flights": ("show", "check", "render", "plot", "export"),
    "Gate a change to the physics": ("verify", "review", "accept", "diff", "report", "coverage"),
    "Fly many cases": ("sweep", "rank"),
    "Bring your own game or logs": ("record", "import", "fit", "engine-check"),
}
COMMANDS = {name: job for job, names in _JOBS.items() for name in names}

DONE, NO, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def main() -> NoReturn:
    # Start-up makes many objects and no garbage; looking for some takes a tenth of a short run.
    gc.set_threshold(100_000)
    signal.signal(signal.SIGTERM, Terminated.handle)
    os.environ[ANNOUNCE_COMPILING] = "1"
    # pydantic would otherwise read the metadata of every installed package, to look for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    console.prepare_streams()
    fit_address_limit()
    try:
        status = execute(sys.argv[1:])
    except Exception as error:  # Python's own exit status, 1, would read as "the answer is no"
        if sys.flags.dev_mode:
            raise
        remedy = "That is a fault in lander. PYTHONDEVMODE=1 shows where, for a report."
        fault = LanderError(f"unexpected {type(error).__name__}: {error}", remedy=remedy)
        console.show_error(fault, as_json="--json" in sys.argv)
        status = BAD_INPUT
    gc.freeze()
    sys.exit(status)


def execute(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    try:
        with warnings.catch_warnings(action="always", category=LanderWarning):
            warnings.showwarning = console.show_warning
            build_app(arguments[0] if arguments else "")(list(arguments), prog_name="lander")
    except LanderError as error:
        console.show_error(error, as_json="--json" in arguments)
        return BAD_INPUT
    except MemoryError:
        cause = LanderError(
            "ran out of memory", remedy="Try a shorter flight or a smaller picture."
        )
        console.show_error(cause, as_json="--json" in arguments)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except SystemExit as stop:
        # Typer has explained a usage error, and exits from within its handler for it.
        if "--json" in arguments and hasattr(usage := stop.__context__, "format_message"):
            console.say_json({"passed": False, "error": usage.format_message()})  # type: ignore[union-attr]
        return int(stop.code or DONE)
    return DONE


def build_app(wanted: str = "") -> typer.Typer:
    """Build the app. Loading only the wanted command is quicker than loading them all."""
    app = typer.Typer(cls=CommandGroup, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_lander)
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        module = import_module(f"{__name__}.{name.replace('-', '_')}")
        epilog, job = f"Example: {module.EXAMPLE}", COMMANDS[name]
        app.command(name, cls=Command, epilog=epilog, rich_help_panel=job)(module.command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        console.say(f"lander {__version__}")
        raise typer.Exit


def _lander(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Fly, store, check, replay and film lunar landings. Start with `lander demo`.

    Exit status: 0 done, 1 the answer is no, 2 bad input or a failed write, 130 interrupted.
    """
