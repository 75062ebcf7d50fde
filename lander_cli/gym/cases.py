"""Each episode's mission: drawing it, launching it in its lane, and judging how it ended."""

import zlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from lander_cli.errors import InvalidMission, LanderError, quoted
from lander_cli.missions.layers import lookup
from lander_cli.missions.loader import Recipe
from lander_cli.model.settings import setting
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.numerics.random import draws, stream
from lander_cli.physics.lander.box import box_of
from lander_cli.physics.lander.faults import NOISE_KEYS
from lander_cli.physics.lander.fleet import LanderFleet
from lander_cli.physics.lander.judge import assess
from lander_cli.physics.lander.routes import routes_for
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.physics.lander.status import GOING
from lander_cli.physics.lander.sweep_support import can_batch
from lander_cli.sweeps.blocks import with_arrays
from lander_cli.sweeps.cases import Cases
from lander_cli.world.ground import Grounds, some_of
from lander_cli.world.ground_table import check_room
from lander_cli.world.terrain import PointsOfEachCase, varies

Drawn = Mapping[str, Floats]  # keys, each with a value for each of some lanes
Flags = NDArray[np.bool_]

_MOST_DRAWS = 100
_STARTS = tuple(f"start.{key}" for key in ("x", "y", "vx", "vy", "angle", "spin", "fuel"))
_SENSED = dict.fromkeys(NOISE_KEYS, "")  # the agent reads the sensors, as a pilot would


class EpisodeCases:
    """Episodes that start and end in batches: they differ only in keys that a sweep can batch.

    An episode follows from its lane's seed, and from its round: how many draws came before it.
    """

    def __init__(self, cases: Cases, count: int, refused: Mapping[str, str] | None = None) -> None:
        """`refused` names keys that these episodes cannot take, each with the reason."""
        self._cases, self.mission = cases, template_of(cases, refused)
        self._own_sites = self._has_own_sites()
        check_room(count if self._own_sites else 1, self.mission.terrain.ground)
        self.fleet = LanderFleet(self.mission, count)
        self._pads = np.zeros((len(self.mission.pads) if self._own_sites else 0, 2, count))
        self.goals = _goals_of(self.mission, 1).repeat(count, axis=0)  # where each should stand
        self.seeds, self.rounds = np.full(count, -1), np.zeros(count, np.int64)
        self.numbers = np.zeros(count, np.int64)  # random 32 bits that name each episode
        self.key = stream(self.mission.seed, "episodes")
        # The options of each lane's last reset, and the number of the episode that they are for.
        self._fixed, self._fixed_for = np.full(count, {}), np.full(count, -1)
        self._judged = {k: np.zeros(count) for k in cases.keys if k.startswith(("limits", "legs"))}

    @property
    def keys(self) -> list[str]:
        """Those that vary."""
        return self._cases.keys

    def seed(self, lanes: Integers, seeds: Any) -> None:
        self.seeds[lanes], self.rounds[lanes] = [int(seed) % 2**32 for seed in seeds], 0

    def checked_options(self, options: Mapping[str, Any]) -> dict[str, float]:
        """Return the keys that the options of a reset fix, or refuse them."""
        if not options:
            return {}
        known = dict.fromkeys((*_STARTS, *self._cases.keys))
        for key, value in options.items():
            if key not in known:
                remedy = f"Give any of {', '.join(known)}, or a key that you add to vary."
                raise LanderError(f"has no option {quoted(key)}", "reset", remedy)
            if value is None or value is False:  # which would unset the key
                raise LanderError(f"cannot be {value}", f"reset: {key}", "Give a number.")
        varied = {
            key: setting(self.mission, key) for key in self._cases.keys if "params." not in key
        }
        mission = self._cases.recipe.build(varied | dict(options), "reset", _SENSED, "reset")
        values = mission.model_dump(exclude={"terrain": {"points"}})
        return {key: lookup(values, key) for key in options}

    def launch(self, lanes: Integers, fixed: Mapping[str, float]) -> None:
        """Start new episodes, with these keys fixed. One that is impossible is drawn again."""
        for _ in range(_MOST_DRAWS):
            drawn = self._draw(lanes, fixed)
            self._fixed[lanes], self._fixed_for[lanes] = fixed, self.numbers[lanes]
            drawn |= {key: np.full(len(lanes), value) for key, value in fixed.items()}
            for key, values in self._judged.items():
                values[lanes] = drawn[key]
            lanes = lanes[self._launch(lanes, drawn) | (self.fleet.statuses[lanes] != GOING)]
            if not len(lanes):
                return
        raise LanderError(f"gave no valid start in {_MOST_DRAWS} draws", "vary", "Narrow it.")

    def options(self) -> NDArray[Any]:
        """Return the keys that were fixed for each lane's episode."""
        return np.where(self._fixed_for == self.numbers, self._fixed, np.array({}))

    @cached_property
    def fingerprint(self) -> int:
        """A number that tells these episodes from those of other keywords."""
        varied = [(each.key, each.text) for each in self._cases.distributions]
        return zlib.crc32(f"{self.mission.model_dump_json()} {varied}".encode())

    def mission_of(self, lane: int) -> LanderMission:
        """Return the whole mission of a lane's episode, as a flight stores it."""
        return cast(LanderMission, self._cases.mission(self._settings(lane)))

    def outcomes(self, lanes: Integers) -> Integers:
        """Return how these lanes' episodes ended, as indexes into `judge.OUTCOMES`."""
        judged = {key: values[lanes] for key, values in self._judged.items()}
        mission = with_arrays(self.mission, judged, len(lanes))[0] if judged else self.mission
        if self._own_sites:
            mission = _with_terrain_keys(mission, pads=tuple(map(tuple, self._pads[:, :, lanes])))
        return self._assess(lanes, mission)

    def _has_own_sites(self) -> bool:
        return varies(self.mission.terrain, self._cases.keys)

    def _settings(self, lane: int) -> dict[str, Any]:
        drawn = self._cases.settings(int(self.seeds[lane]), int(self.rounds[lane]))
        return {**drawn, **self.options()[lane]}

    def _draw(self, lanes: Integers, fixed: Mapping[str, float]) -> dict[str, Floats]:
        """Move these lanes on to their next round, and return its values of the varied keys."""
        self.rounds[lanes] += 1
        self.numbers[lanes] = draws(self.key, self.rounds[lanes], self.seeds[lanes]) * 2.0**32
        return self._cases.draw(self.seeds[lanes], self.rounds[lanes])

    def _launch(self, lanes: Integers, drawn: Drawn) -> Flags:
        """Launch a flight in each lane. Returns which of them drew a value that its key refuses."""
        mission, invalid_key = with_arrays(self.mission, drawn, len(lanes))
        self._reset(lanes, mission)
        if self._own_sites:
            self.goals[lanes] = _goals_of(mission, len(lanes))
            for ends, (left, right) in zip(self._pads, mission.pads, strict=True):
                ends[0, lanes], ends[1, lanes] = left, right
        return np.asarray(invalid_key != "")

    def _reset(self, lanes: Integers, mission: LanderMission) -> None:
        """Start these lanes' flights. Their sensors' noise differs from one episode to the next."""
        if faults := mission.faults:
            seeds = (faults.noise_seed + self.numbers[lanes]) % 2**32
            mission = mission.model_copy(
                update={"faults": faults.model_copy(update={"noise_seed": seeds})}
            )
        self.fleet.reset(lanes, mission, self._own_sites)

    def _assess(self, lanes: Integers, mission: LanderMission) -> Integers:
        if self._own_sites:
            mission = on_grounds(mission, some_of(self.fleet.grounds, lanes))
        return np.asarray(assess(mission, self.fleet.endings(lanes)).outcome)


class SeparateCases(EpisodeCases):
    """Episodes that may differ in anything but their clock. Each one's mission is built in full."""

    def __init__(self, cases: Cases, count: int) -> None:
        super().__init__(cases, count)
        self._missions = [self.mission] * count

    def outcomes(self, lanes: Integers) -> Integers:
        return np.concatenate([self._assess(one, self._missions[one[0]]) for one in lanes[:, None]])

    def _has_own_sites(self) -> bool:
        return True

    def _launch(self, lanes: Integers, drawn: Drawn) -> Flags:
        invalid = np.zeros(len(lanes), bool)
        for index, lane in enumerate(lanes.tolist()):
            try:
                mission = self.mission_of(lane)
            except InvalidMission:
                invalid[index] = True
                continue
            self._reset(lanes[index, None], mission)
            self.goals[lane] = _goals_of(mission, 1)[0]
            self._missions[lane] = _with_terrain_keys(mission, points=None)  # the lane has those
        return invalid


def episode_cases(cases: Cases, count: int) -> EpisodeCases:
    """Return the fastest kind of cases that can vary these keys."""
    batched = can_batch(template_of(cases), cases.keys)
    return (EpisodeCases if batched else SeparateCases)(cases, count)


def on_grounds(mission: LanderMission, grounds: Grounds) -> LanderMission:
    """Return the mission of flights that each have one of these grounds."""
    return _with_terrain_keys(mission, points=PointsOfEachCase(grounds))


def template_of(cases: Cases, refused: Mapping[str, str] | None = None) -> LanderMission:
    """Return a mission that has every varied key, or refuse what episodes cannot be."""
    for key in cases.keys:
        if key.startswith("sim."):
            cause = "cannot vary, since episodes share their clock"
            raise LanderError(cause, f"vary: {key}", "Give it one value, in overrides.")
    mission = cases.template(ineffective={**_SENSED, **(refused or {})})
    if not isinstance(mission, LanderMission):
        raise LanderError(f"is a mission of {mission.kind}", mission.name, "Pass a lander mission.")
    if mission.pilot or mission.inputs or mission.script:
        raise LanderError("cannot take effect: the agent flies", "controls", "Leave them out.")
    if mission.for_engine:
        raise LanderError("needs its own engine", mission.name, "Pass a lander mission.")
    return mission


def usual_vary(recipe: Recipe, push: float) -> dict[str, str]:
    """Return distributions that give new gusts, and push the start sideways and down."""
    mission, vary = template_of(Cases(recipe, (), 0)), {}
    if push and not (start := mission.start).on_ground:
        vary["start.vx"] = f"uniform({start.vx - push},{start.vx + push})"
        vary["start.vy"] = f"uniform({start.vy - push},{start.vy})"
    chosen = any(layer.has("physics.gust_seed") for layer in recipe.changes)
    if mission.physics.gusts is not None and not chosen:
        vary["physics.gust_seed"] = f"uniform(0,{2**32})"
    return vary


def _goals_of(mission: LanderMission, count: int) -> Floats:
    routes = routes_for(mission, box_of(mission), count)
    return np.column_stack((routes.pad_xs, routes.pad_ys))[routes.taken]


def _with_terrain_keys(mission: LanderMission, **keys: Any) -> LanderMission:
    return mission.model_copy(update={"terrain": mission.terrain.model_copy(update=keys)})
