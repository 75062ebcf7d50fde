"""A user's Python pilot: `NAME(mission)` returns `step(state)`, which returns the controls."""

import importlib
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from math import isfinite, nan
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from lander_cli.errors import LanderError, PilotError, Terminated, quoted, suggest, warn
from lander_cli.files import display_path, read_bytes
from lander_cli.kinds.cues import make_cues
from lander_cli.kinds.protocol import Kind, Simulation
from lander_cli.kinds.schema import Control
from lander_cli.kinds.settings import Mission

Pilot = Callable[[Any], Callable[[Any], Mapping[str, float]]]


class _PilotImports:
    """Lets a pilot import the files beside it, and never those of the pilot before."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._before: set[str] = set()

    def move_to(self, folder: Path) -> None:
        if self._folder is not None:
            with suppress(ValueError):
                sys.path.remove(str(self._folder))
            for name in [name for name in sys.modules if self._is_neighbour(name)]:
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
    with _report_pilot_errors(display_path(file), "while it was being loaded"):
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    pilot: Pilot | None = getattr(module, name, None)
    if not callable(pilot):
        names = [key for key, value in vars(module).items() if callable(value)]
        remedy = suggest(name, names) if names else f"Write def {name}(mission) there."
        raise LanderError(f"has no function {quoted(name)}", display_path(file), remedy)
    return pilot


class PilotDriver:
    def __init__(self, kind: Kind[Any], mission: Mission, pilot: Pilot) -> None:
        self._where = f"pilot {mission.pilot}"
        self._controls = {control.name: control for control in kind.controls}
        self._held = {c.name: 0.0 if c.steers is None else nan for c in kind.controls}
        self._lacking, self._warned = kind.lacking_controls, False
        with _report_pilot_errors(self._where, "before the flight"):
            # Its own params, so that nothing it does to them reaches the stored mission.
            self._step = pilot(mission.model_copy(update={"params": dict(mission.params)}))
        if not callable(self._step):
            raise LanderError(
                f"returned {quoted(self._step)}, not a function",
                self._where,
                "A pilot takes the mission and returns step(state).",
            )

    def drive(self, simulation: Simulation, until: int) -> None:
        cues = make_cues(np.zeros(1, np.int64), np.zeros((1, len(self._controls))))
        while not simulation.ended and (frame := simulation.frame) < until:
            state = SimpleNamespace(**simulation.sensed())
            with _report_pilot_errors(self._where, f"at frame {frame}"):
                answer = self._step(state)
            self._take(answer, f"{self._where}, frame {frame}")
            cues.values[0], cues.fired[0] = list(self._held.values()), 0
            simulation.advance(cues, frame + 1)

    def _take(self, answer: object, where: str) -> None:
        if not isinstance(answer, Mapping):
            raise LanderError(
                f"step returned {quoted(answer)}", where, 'Return a mapping: {"throttle": 0.5}.'
            )
        for name, value in answer.items():
            if name not in self._controls:
                needs = self._lacking.get(name)
                remedy = f"It needs {needs}." if needs else suggest(str(name), self._controls)
                raise LanderError(f"unknown control {quoted(name)}", where, remedy)
            control = self._controls[name]
            if control.steers is not None and control.steers in answer:
                raise LanderError(f"sets both {name} and {control.steers}", where, "Keep one.")
            self._held[name] = self._in_range(control, value, where)
            for helper in self._controls.values():
                if helper.steers == name:
                    self._held[helper.name] = nan

    def _in_range(self, control: Control, value: Any, where: str) -> float:
        try:
            number = nan if isinstance(value, str | bytes) else float(value)
        except (TypeError, ValueError, OverflowError):
            number = nan
        if not isfinite(number):
            raise LanderError(
                f"{control.name} is {quoted(value)}", where, "Return a finite number."
            )
        clamped = min(max(number, control.low), control.high)
        if clamped != number and not self._warned:
            self._warned = True
            warn(
                f"{where}: {control.name} {number:g} was clamped to {clamped:g}; "
                "later values out of range are clamped too"
            )
        return clamped


@contextmanager
def _report_pilot_errors(where: str, when: str) -> Iterator[None]:
    try:
        yield
    except Terminated:
        raise
    except (Exception, SystemExit) as error:
        Terminated.raise_if_received()
        cause = f"raised {type(error).__name__} {when}"
        raise PilotError(cause, where, "Its traceback shows where.") from error
    Terminated.raise_if_received()  # the pilot may have caught it
