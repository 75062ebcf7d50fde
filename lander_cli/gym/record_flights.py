"""A wrapper that stores each episode as a flight."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, SupportsFloat, cast

import gymnasium
import numpy as np

from lander_cli.errors import LanderError
from lander_cli.files import PathLike, check_writable, reserved_path, unused_path
from lander_cli.flight.model import Flight
from lander_cli.flight.signals import with_signals
from lander_cli.gym.box2d_flight import Box2DEpisode, is_box2d_lander
from lander_cli.gym.environments import LanderEnv
from lander_cli.model.schema import Column


class RecordFlights(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Stores each episode of Gymnasium's LunarLander, or of lander's environments, as a flight.

    It takes each step from beneath all other wrappers, which may skip frames or change actions and
    rewards. An episode that is broken off by `reset` or `close` is STOPPED. No file is replaced.

    Attributes:
        paths: The files that it has written, in order.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], folder: PathLike) -> None:
        own = env.unwrapped
        if not (isinstance(own, LanderEnv) or is_box2d_lander(own)):
            remedy = "Wrap one LunarLander, Gymnasium's or lander's. In a batch, wrap each of them."
            raise LanderError(f"cannot record a {type(own).__name__}", "RecordFlights", remedy)
        gymnasium.utils.RecordConstructorArgs.__init__(self, folder=folder)
        super().__init__(env)
        innermost: gymnasium.Wrapper[Any, Any, Any, Any] = self
        while isinstance(innermost.env, gymnasium.Wrapper):
            innermost = innermost.env
        innermost.env = self._scribe = _Scribe(own, Path(folder).absolute())
        self.paths, self._innermost = self._scribe.paths, innermost

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        result = self.env.step(action)
        if result[3]:  # by a wrapper's time limit, which the scribe cannot see
            self._scribe.store(timed_out=True)
        return result

    def close(self) -> None:
        super().close()
        self._innermost.env = self._scribe.env


class _Scribe(gymnasium.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: gymnasium.Env[Any, Any], folder: Path) -> None:
        super().__init__(env)
        self.paths: list[Path] = []
        self._folder = folder
        check_writable(unused_path(folder / "episode.parquet"))
        names = (re.match(r"episode-(\d+)", path.name) for path in self._folder.glob("episode-*"))
        self._number = max((int(name[1]) for name in names if name), default=0)
        self._steps: list[list[float]] | None = None  # each one's action and reward, in an episode
        self._theirs: Box2DEpisode | None = None

    @property
    def spec(self) -> Any:  # type: ignore[override]
        """It is no wrapper of the user's, so making the environment again must leave it out."""
        return self.env.spec

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self.store(timed_out=False)
        result = self.env.reset(seed=seed, options=options)
        own, self._steps = self.env.unwrapped, []
        self._theirs = None if isinstance(own, LanderEnv) else Box2DEpisode(own)
        return result

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        _, reward, terminated, truncated, _ = result = self.env.step(action)
        if self._steps is not None:
            self._steps.append([*np.ravel(action).tolist(), float(reward)])
            if self._theirs:
                self._theirs.note(self._steps[-1][:-1])
            if terminated or truncated:
                self.store(timed_out=not terminated)
        return result

    def close(self) -> None:
        self.store(timed_out=False)
        super().close()

    def store(self, timed_out: bool) -> None:
        steps, self._steps = self._steps, None
        if not steps:
            return
        table = np.array([*steps, [np.nan] * len(steps[0])], np.float64).T
        names = [f"action{k}" for k in range(len(table) - 1)] if len(table) > 2 else ["action"]
        columns = [Column(name, role="signal") for name in (*names, "reward")]
        flight, self._number = self._flight(timed_out), self._number + 1
        times = np.arange(len(steps) + 1) / flight.mission.sim.rate
        flight = with_signals(flight, times, dict(zip(columns, table, strict=True)))
        with reserved_path(self._folder / f"episode-{self._number:06}.parquet") as path:
            named = flight.mission.model_copy(update={"name": path.stem})
            replace(flight, mission=named).save(path)
        self.paths.append(path)

    def _flight(self, timed_out: bool) -> Flight:
        if self._theirs:
            return self._theirs.flight(timed_out)
        flight = cast(LanderEnv, self.env.unwrapped).flight()
        if timed_out and flight.outcome == "STOPPED":
            sim = flight.mission.sim.model_copy(update={"max_time": flight.duration})
            return flight.judged(flight.mission.model_copy(update={"sim": sim}))
        return flight
