"""The missions of `LunarLander-v0`: Gymnasium's craft, wind and hills, in lander's keys."""

from math import degrees
from typing import Any

import numpy as np

from lander_cli.errors import LanderError
from lander_cli.gym.cases import EpisodeCases, Flags, on_grounds, usual_vary
from lander_cli.missions.layers import Layer
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.numerics.random import draws, stream
from lander_cli.physics.lander.legs.outline import HULL
from lander_cli.physics.lander.model import MODEL_FIELDS, slot
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.sweeps.cases import Cases
from lander_cli.sweeps.distributions import Vary, distributions_of
from lander_cli.world.ground import ground_table, grounds_through

# Gymnasium's world, in metres, and its steps in a second.
WIDTH, HEIGHT, RATE = 20.0, 40.0 / 3.0, 50.0
# Its craft as one rigid body, legs out. These were measured on LunarLander-v3 in Gymnasium 1.4.
_MASS, _GYRATION = 4.959, 0.43
_MAIN_ACCEL, _SIDE_ACCEL, _TURN_ACCEL = 17.48, 2.42, 285.0
_FRICTION, _STROKE, _CRUSH_ACCEL = 0.141, 0.28, 18.0
_PUSH = 4.03  # the most speed along each axis at the start
# Its wind is a force. Little drag in very fast gusts is the same, with this deviation for each
# unit of `wind_power`.
_DRAG, _DEVIATION = 0.02, 0.644

_XS = np.linspace(0.0, WIDTH, 11)
_PAD, _LEVEL = (8.0, 12.0), HEIGHT / 4.0
_ROUGH = np.array([0, 1, 2, 3, 9, 10, 11, 12])  # of 13 heights: one for each point, and one beyond
_STROKE_FIELD = MODEL_FIELDS.index("stroke")
_VARYING = ("start.", "physics.", "legs.", "limits.", "faults.")
_REFUSED = {"terrain": "each episode has hills of its own", "sim.rate": "a step is 1/50 s"}


class LunarCases(EpisodeCases):
    """Each episode has its own hills around the same pad."""

    def __init__(self, recipe: Recipe, vary: Vary, count: int) -> None:
        given = distributions_of(vary)
        for key in (each.key for each in given if not each.key.startswith(_VARYING)):
            remedy = "Vary keys of start, physics, legs, limits or faults, or use Lander-v0."
            raise LanderError("cannot vary in LunarLander", f"vary: {key}", remedy)
        usual = distributions_of(usual_vary(recipe, _PUSH, _PUSH, _PUSH))
        varied = {each.key: each for each in (*usual, *given)}
        super().__init__(Cases(recipe, tuple(varied.values()), 0), count, _REFUSED)
        physics = self.mission.physics
        if None in (self.mission.legs, physics.turn_accel, physics.side_accel):
            cause = "LunarLander needs legs, physics.turn_accel and physics.side_accel"
            raise LanderError(cause, "overrides", "Leave them set, or use Lander-v0.")
        self._hill_key = stream(self.mission.seed, "episode hills")

    def wrecked(self) -> Flags:
        """Return which craft have their body on the ground: the hull, or a strut at its end."""
        states, stroke = self.fleet.states, self.fleet.parameters[:, _STROKE_FIELD]
        used = np.maximum(states[:, slot.stroke_left], states[:, slot.stroke_right])
        return np.asarray((states[:, slot.touched] >= HULL) | ((used >= stroke) & (stroke > 0.0)))

    def _has_own_sites(self) -> bool:
        return True

    def _settings(self, lane: int) -> dict[str, Any]:
        points = np.column_stack((_XS, self._heights(np.array([lane]))[0]))
        return super()._settings(lane) | {"terrain.points": points, "terrain.pads": [list(_PAD)]}

    def _with_terrain(self, lanes: Integers, mission: LanderMission) -> LanderMission:
        table = ground_table(len(lanes) * (len(_XS) + 2))
        xs, ys = table[:2].reshape(2, len(lanes), -1)
        xs[:, 1:-1], ys[:, 1:-1] = _XS, self._heights(lanes)
        starts = np.arange(len(lanes) + 1) * xs.shape[1]
        return on_grounds(mission, grounds_through(table, starts))

    def _heights(self, lanes: Integers) -> Floats:
        numbers = self.numbers[lanes].repeat(len(_ROUGH))
        shares = draws(self._hill_key, np.tile(_ROUGH, len(lanes)), numbers)
        return _hills(shares.reshape(len(lanes), -1))


def lunar_recipe(
    gravity: float, wind_power: float, turbulence_power: float, overrides: Settings | None
) -> tuple[Recipe, float]:
    """Return the mission for Gymnasium's keywords, and the share of `turn` that is turbulence."""
    twist = degrees(turbulence_power / (_MASS * _GYRATION * _GYRATION))
    physics = {"gravity": -gravity, "max_accel": _MAIN_ACCEL, "fuel_per_dv": 0.0}
    physics |= {"side_accel": _SIDE_ACCEL, "turn_accel": _TURN_ACCEL + twist}
    legs = {"friction": _FRICTION, "stroke": _STROKE, "crush_accel": _CRUSH_ACCEL}
    if wind_power:
        physics |= {"drag": _DRAG, "gusts": _DEVIATION * wind_power / _MASS / _DRAG}
        # Gymnasium's wind stops when a leg touches. Ours does not, so the feet grip that much more.
        legs["friction"] += min(wind_power / _MASS / -gravity, 1.0)
    level = _hills(np.zeros((1, len(_ROUGH))))[0]
    values = {
        "name": "LunarLander",
        "sim": {"rate": RATE},
        "physics": physics,
        "legs": legs,
        "craft": {"width": 1.8, "height": 1.4, "gyration": _GYRATION},
        "start": {"x": WIDTH / 2.0, "y": 13.4},
        "terrain": {"points": np.column_stack((_XS, level)).tolist(), "pads": [list(_PAD)]},
        # Only the body's touching the ground is a crash.
        "limits": {"max_vertical_speed": 100.0, "max_horizontal_speed": 100.0, "max_tilt": 180.0},
    }
    recipe = Recipe((Layer(values, "LunarLander"),))
    return recipe.changed(Overrides(overrides, option="overrides")), twist / (_TURN_ACCEL + twist)


def _hills(shares: Floats) -> Floats:
    """Return a row of the points' heights for each row of draws.

    Each is 0.33 of the sum of three heights in a row. The middle five of those are the pad's.
    """
    heights = np.full((len(shares), len(_XS) + 2), _LEVEL)
    heights[:, _ROUGH] = shares * (HEIGHT / 2.0)
    return np.asarray(0.33 * (heights[:, :-2] + heights[:, 1:-1] + heights[:, 2:]))
