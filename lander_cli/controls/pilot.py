"""A user's Python pilot: `NAME(mission)` returns `step(state)`, which returns the controls."""

import importlib
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from lander_cli.controls.pilot_guard import PilotGuard
from lander_cli.controls.pilot_sources import file_of, is_foreign
from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.files import display_path, read_bytes

Pilot = Callable[[Any], Callable[[Any], Mapping[str, Any]]]


class _PilotImports:
    """Lets a pilot import the files beside it, and never those of the pilot before."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._before: set[str] = set()
        self._entries: list[str] = []  # of `sys.path`: the folder, and what the pilot added
        self._libraries: set[str] = set()

    @contextmanager
    def loading(self, folder: Path) -> Iterator[None]:
        sys.path[:] = path = self.outer_path()
        if self._folder is not None:
            for name in list(filter(self._is_neighbour, sys.modules.keys() - self._before)):
                del sys.modules[name]
        self._folder, self._before = folder, set(sys.modules)
        sys.path.insert(0, str(folder))
        importlib.invalidate_caches()
        try:
            yield
        finally:
            self.note(path, sys.modules.keys() - self._before)

    def outer_path(self) -> list[str]:
        """Return `sys.path` as it would be without the last pilot."""
        path = list(sys.path)
        for entry in self._entries:
            with suppress(ValueError):
                path.remove(entry)
        return path

    def note(self, path: list[str], imported: Set[str]) -> list[str]:
        """Note what the pilot has imported, and return what it has put on `path`."""
        own, fixed = set[str](), set[str]()  # a compiled module can load only once
        for name in imported:
            if file := file_of(sys.modules.get(name)):
                ours = file.endswith(".py") and not is_foreign(file)
                (own if ours else fixed).add(name.partition(".")[0])
        self._libraries |= (own & imported) - fixed
        self._entries = list((Counter(sys.path) - Counter(path)).elements())
        return self._entries

    def forget_libraries(self) -> None:
        """Make the user's own modules load again, so that a flight runs what it records."""
        for name in (
            [name for name in sys.modules if name.partition(".")[0] in self._libraries]
            if self._libraries
            else ()
        ):
            del sys.modules[name]
        self._libraries = set()

    def _is_neighbour(self, name: str) -> bool:
        top = name.partition(".")[0]
        if top in self._before or (module := sys.modules.get(top)) is None:
            return False
        places = [*vars(module).get("__path__", ()), vars(module).get("__file__")]
        return any(place and Path(place).parent == self._folder for place in places)


pilot_imports = _PilotImports()


def module_name(spec: str) -> str:
    return f"lander_pilot_{Path(spec.rpartition(':')[0]).stem.replace('.', '_')}"


def load_pilot(spec: str) -> Pilot:
    """Run `FILE.py` afresh and return its `NAME`. The file may import its neighbours."""
    file, _, name = spec.rpartition(":")
    if not name.isidentifier():
        raise LanderError(
            "is not a pilot", display_path(spec), "Write auto, apollo, or FILE.py:NAME."
        )
    source = read_bytes(file)
    module = ModuleType(module_name(spec))
    module.__file__ = file
    sys.modules[module.__name__] = module  # dataclasses and pickle look a class's module up here
    guard = PilotGuard(display_path(file))
    with pilot_imports.loading(Path(file).parent), guard.call("while it was being loaded"):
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
