"""Whatever simulates a mission: lander's own physics, or an engine."""

from collections.abc import Iterator
from contextlib import contextmanager

from lander_cli.backends.backend import Backend
from lander_cli.backends.built_in import BUILT_IN
from lander_cli.backends.engines.program import UPGRADE
from lander_cli.errors import LanderError


@contextmanager
def open_backend(
    engine: str | None = None,
    timeout: float | None = None,
    protocol: int | None = None,
    patience: float | None = None,
) -> Iterator[Backend]:
    """Yield the backend that a command's options name, and close it afterwards.

    `patience` is for live flights, which last any time: the seconds that each step may take.
    """
    for option, value in ("--engine-timeout", timeout), ("--engine-protocol", protocol):
        if engine is None and value is not None:
            raise LanderError("cannot take effect without --engine", option, "Leave it out.")
    if protocol not in (None, 2):
        raise LanderError(f"cannot be {protocol}", "--engine-protocol", f"Leave it out. {UPGRADE}")
    backend: Backend = BUILT_IN
    if engine is not None:
        from lander_cli.backends.engines.engine import Engine

        backend = Engine.of(engine, timeout, patience)
    try:
        yield backend
        backend.finish()
    finally:
        backend.close()
