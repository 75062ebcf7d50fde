"""The project's checks. `nox` runs what CI runs; `nox -s benchmarks` measures.

Sessions use the environment that nox itself runs in, which the README's test command fills from
`requirements.lock`.
"""

import sys
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"
nox.options.sessions = ["ruff", "mypy", "imports", "tests", "replays"]


def module(session: nox.Session, *arguments: str) -> None:
    session.run(sys.executable, "-m", *arguments)


@nox.session
def ruff(session: nox.Session) -> None:
    """Lint all code, and check its formatting."""
    module(session, "ruff", "check", ".")
    module(session, "ruff", "format", "--check", ".")


@nox.session
def mypy(session: nox.Session) -> None:
    """Check the source's types, strictly."""
    module(session, "mypy")


@nox.session
def imports(session: nox.Session) -> None:
    """Check that imports run one way."""
    session.run(str(Path(sys.executable).with_name("lint-imports")))


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests. Arguments after `--` go to pytest."""
    module(session, "pytest", *(session.posargs or ["-q", "-n", "auto"]))


@nox.session
def replays(session: nox.Session) -> None:
    """Hold today's physics and limits against the reference flights."""
    module(session, "lander_cli", "verify", "replays")
    module(session, "lander_cli", "check", "replays")


@nox.session
def benchmarks(session: nox.Session) -> None:
    """Run every benchmark, or those named after `--`. Let nothing else run meanwhile."""
    module(session, "tests.benchmarks", *session.posargs)


@nox.session(venv_backend="venv")
def lock(session: nox.Session) -> None:
    """Write requirements.lock anew from pyproject.toml."""
    session.install("uv")
    session.run(
        *("uv", "pip", "compile", "pyproject.toml", "--all-extras"),
        *("--group", "dev", "--group", "benchmarks"),
        *("--universal", "--python-version", "3.11", "--no-annotate", "--quiet"),
        *("--custom-compile-command", "nox -s lock", "--output-file", "requirements.lock"),
        *session.posargs,
    )
