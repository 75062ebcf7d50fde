"""The single environments. Each takes the keywords of its `Episodes`."""

from collections.abc import Callable
from typing import Any, Self

import gymnasium
import numpy as np
from numpy.typing import NDArray

from lander_cli.errors import LanderError
from lander_cli.flight.model import Flight
from lander_cli.gym.episodes import Episodes, Observation, OneStep
from lander_cli.gym.lander_episodes import LanderEpisodes
from lander_cli.gym.lunar_draws import PAD, PAD_LEVEL
from lander_cli.gym.lunar_episodes import LunarEpisodes
from lander_cli.gym.snapshots import snapshot_of
from lander_cli.physics.lander.legs.outline import HULL
from lander_cli.physics.lander.model import slot

_PICTURE = (600, 400)
_ONLY = np.array([0])


class LanderEnv(gymnasium.Env[Observation, Any]):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 60}  # noqa: RUF012
    episodes_type: Callable[..., Episodes] = LanderEpisodes

    def __init__(self, render_mode: str | None = None, **keywords: Any) -> None:
        self._attach(self.episodes_type(1, **keywords), 0, render_mode)

    @classmethod
    def of_lane(cls, episodes: Episodes, lane: int, render_mode: str | None, spec: Any) -> Self:
        """Return a view of one lane of a batch, for its attributes, its picture and its flight."""
        (view := cls.__new__(cls))._attach(episodes, lane, render_mode)
        vars(view).update(step=_refuse, reset=_refuse, spec=spec)
        return view

    def _attach(self, episodes: Episodes, lane: int, render_mode: str | None) -> None:
        self._episodes, self._lane, self.render_mode = episodes, lane, render_mode
        self.observation_space, self.action_space = (
            episodes.observation_space,
            episodes.action_space,
        )
        self.metadata = self.metadata | {"render_fps": episodes.cases.mission.sim.rate}
        self._seeded_by: np.random.Generator | None = None

    @property
    def continuous(self) -> bool:
        return self._episodes.continuous

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options` fix keys of the start, or varied keys, for this episode: `{"start.x": 90}`."""
        episodes = self._episodes
        fixed = episodes.cases.checked_options(options or {})
        super().reset(seed=seed)
        if self.np_random is not self._seeded_by:  # it is new, or was assigned
            self._seeded_by = self.np_random
            episodes.cases.seed(_ONLY, [self.np_random.integers(2**32) if seed is None else seed])
        episodes.reset(_ONLY, fixed)
        return episodes.observe()[0], {}

    def step(self, action: Any) -> OneStep:
        return self._episodes.step_one(action)

    def render(self) -> Any:
        if self.render_mode != "rgb_array":
            return None
        return _picture(self._episodes.recorder.so_far(self._lane))

    def flight(self) -> Flight:
        """Return the episode so far, as an ordinary flight."""
        return self._episodes.recorder.flight(self._lane)

    def get_state(self) -> NDArray[np.void]:
        """Return a snapshot, for a batch's `set_state`."""
        return snapshot_of(self._episodes)[self._lane : self._lane + 1]


class LunarLanderEnv(LanderEnv):
    """Gymnasium's LunarLander, on lander's physics.

    `gravity`, `enable_wind`, `wind_power` and `turbulence_power` can be set, for the next episode.
    """

    episodes_type = LunarEpisodes
    _episodes: LunarEpisodes
    (helipad_x1, helipad_x2), helipad_y = PAD, PAD_LEVEL

    @staticmethod
    def _keyword(name: str, kind: type) -> Any:
        return property(
            lambda env: kind(env._episodes.weather(env._lane, name)),
            lambda env, value: env._episodes.set_weather(env._lane, name, value),
        )

    gravity, enable_wind = _keyword("gravity", float), _keyword("enable_wind", bool)
    wind_power = _keyword("wind_power", float)
    turbulence_power = _keyword("turbulence_power", float)

    @property
    def game_over(self) -> bool:
        """Whether the hull has touched the ground."""
        return bool(self._episodes.cases.fleet.states[self._lane, slot.touching] >= HULL)


def _refuse(*_: Any, **__: Any) -> None:
    raise LanderError("cannot be stepped or reset alone", "a lane", "Call that on the batch.")


def _picture(flight: Flight) -> NDArray[np.uint8]:
    from lander_cli.video.canvas import Canvas
    from lander_cli.video.painters import Look, Moment, painter_for

    canvas = Canvas(_PICTURE)
    moment = Moment(flight.duration, clock=flight.duration)
    painter_for(flight, Look(_PICTURE)).paint(canvas, moment)
    return np.array(canvas.picture())
