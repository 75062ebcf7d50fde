"""A user's Python pilot: `NAME(mission)` returns `step(state)`, which returns the controls."""

import importlib
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from lander_cli.controls.pilot_guard import PilotGuard
from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.files import display_path, read_bytes

Pilot = Callable[[Any], Callable[[Any], Mapping[str, Any]]]


class _PilotImports:
    """Lets a pilot import the files beside it, and never those of the pilot before."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._before: set[str] = set()

    def move_to(self, folder: Path) -> None:
        if self._folder is not None:
            with suppress(ValueError):
                sys.path.remove(str(self._folder))
            for name in list(filter(self._is_neighbour, sys.modules.keys() - self._before)):
                del sys.modules[name]
        self._folder, self._before = folder, set(sys.modules)
        sys.path.insert(0, str(folder))
        importlib.invalidate_caches()

    def _is_neighbour(self, name: str) -> bool:
        top = name.partition(".")[0]
        if top in self._before or (module := sys.modules.get(top)) is None:
            return False
        places = [*vars(module).get("__path__", ()), vars(module).get("__file__")]
        return any(place and Path(place).parent == self._folder for place in places)


_pilot_imports = _PilotImports()


def load_pilot(spec: str) -> Pilot:
    """Run `FILE.py` afresh and return its `NAME`. The file may import its neighbours."""
    file, _, name = spec.rpartition(":")
    if not name.isidentifier():
        raise LanderError(
            "is not a pilot", display_path(spec), "Write auto, apollo, or FILE.py:NAME."
        )
    source = read_bytes(file)
    module = ModuleType(f"lander_pilot_{Path(file).stem}")
    module.__file__ = file
    sys.modules[module.__name__] = module  # dataclasses and pickle look a class's module up here
    _pilot_imports.move_to(Path(file).parent)
    with PilotGuard(display_path(file)).call("while it was being loaded"):
        exec(_compiled(source, file), vars(module))
    pilot: Pilot | None = getattr(module, name, None)
    if not callable(pilot):
        names = [key for key, value in vars(module).items() if callable(value)]
        remedy = suggest(name, names) if names else f"Write def {name}(mission) there."
        raise LanderError(f"has no function {quoted(name)}", display_path(file), remedy)
    return pilot


@lru_cache(maxsize=4)  # a sweep loads its pilot for each case
def _compiled(source: bytes, file: str) -> CodeType:
    return compile(source, file, "exec", dont_inherit=True)


def batched(pilot: Pilot) -> Pilot:
    """Mark a pilot that works on NumPy arrays, so that a sweep can fly many cases in one call.

    Its `state`, and each key of `mission` that a sweep varies, then has one entry for each case.
    It returns arrays or numbers. A single flight calls it with arrays of one.

    Args:
        pilot: A function that takes the mission and returns `step(state)`.
    """
    pilot.lander_batched = True  # type: ignore[attr-defined]
    return pilot


def is_batched(pilot: Pilot) -> bool:
    return getattr(pilot, "lander_batched", False) is True
