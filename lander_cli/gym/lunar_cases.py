"""The missions of `LunarLander-v0`: the mission `lunarlander`, with each episode's own draws."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lander_cli.errors import LanderError
from lander_cli.gym.cases import EpisodeCases, on_grounds, usual_vary
from lander_cli.gym.lunar_draws import HIGHEST_HILL, KEYS, PAD_LEVEL, PUSH, WIDTH, Draws, draw_each
from lander_cli.missions.catalogue import builtin_path
from lander_cli.missions.layers import CONTROL_KEYS, Layer
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.model.settings import limits_of
from lander_cli.numerics.jit import Floats, Integers
from lander_cli.physics.lander.box import box_of
from lander_cli.physics.lander.lunarlander.lanes import OWN_KEYS, USUAL
from lander_cli.physics.lander.settings import NO_LIMITS, LanderMission
from lander_cli.sweeps.cases import Cases
from lander_cli.sweeps.distributions import Vary, distributions_of
from lander_cli.world.ground import ground_of, ground_table, grounds_through, some_of

_VARYING = ("start.", "physics.", "legs.", "limits.", "faults.", "lunarlander.")
_REFUSED = {
    "terrain": "each episode has hills of its own",
    "sim.rate": "a step is 1/50 s",
    "lunarlander.episode": "each episode has a number of its own",
}


class LunarCases(EpisodeCases):
    """Attributes:
    draws: What `draw_episode` takes.
    is_plain: Whether that alone starts an episode. If not, `launch` completes it.
    suits_vectors: Whether `fly_lanes` can take their free flight.
    has_limits: Whether the judge may find a crash in which the hull did not touch.
    """

    def __init__(self, recipe: Recipe, vary: Vary, count: int) -> None:
        given = distributions_of(vary)
        for key in (each.key for each in given if not each.key.startswith(_VARYING)):
            remedy = "Vary keys of start, physics, legs, limits, faults or lunarlander."
            raise LanderError("cannot vary in LunarLander", f"vary: {key}", remedy)
        varied = {each.key: each for each in (*distributions_of(usual_vary(recipe, 0.0)), *given)}
        super().__init__(Cases(recipe, tuple(varied.values()), 0), count, _REFUSED)
        mission, start = self.mission, self.mission.start
        if mission.lunarlander is None:
            raise LanderError("cannot be unset", "overrides: lunarlander", "Use Lander-v0.")

        xs = mission.terrain.ground.xs
        table = ground_table(count * len(xs))
        table[0], table[1] = np.tile(xs, count), HIGHEST_HILL
        self.fleet.separate(grounds_through(table, np.arange(count + 1) * len(xs)))
        wind = mission.lunarlander.wind_power, mission.lunarlander.turbulence_power
        weather = np.tile([mission.physics.gravity, *wind], (count, 1))
        tables = weather, np.zeros((count, len(KEYS))), self.fleet.states[0].copy()
        self.draws = Draws(self.seeds, self.rounds, self.numbers, *tables, *self.key)

        room = box_of(mission).radius + 0.1  # for the craft, and for the push's first step
        is_clear = start.y - room > HIGHEST_HILL and room < start.x < WIDTH - room
        special = varied or mission.faults or mission.physics.gusts is not None or start.on_ground
        self.is_plain = is_clear and not special
        is_usual = self.fleet.common.features == USUAL and mission.sim.substeps == 1
        is_alike = all(key in OWN_KEYS or key.startswith(("start.", "limits.")) for key in varied)
        self.suits_vectors = is_usual and is_alike and mission.faults is None
        limits = {name: bound for name, _, bound in limits_of(mission)}
        self.has_limits = limits != NO_LIMITS or any(key.startswith("limits.") for key in varied)

    def launch(self, lanes: Integers, fixed: Mapping[str, float]) -> None:
        if fixed or not self.is_plain:
            super().launch(lanes, fixed)
        else:
            self._fixed_for[lanes] = -1
            draw_each(self.fleet.flights, self.draws, lanes, PUSH, PUSH)

    def hills(self, lane: int) -> Floats:
        ground = ground_of(self.fleet.grounds, lane)
        return np.column_stack((ground.xs, ground.ys))[1:-1]

    def _draw(self, lanes: Integers, fixed: Mapping[str, float]) -> dict[str, Floats]:
        given = (*self._cases.keys, *fixed)
        pushes = (0.0 if key in given else PUSH for key in ("start.vx", "start.vy"))
        draw_each(self.fleet.flights, self.draws, lanes, *pushes)
        own = dict(zip(KEYS, self.draws.values[lanes].T, strict=True))
        return own | self._cases.draw(self.seeds[lanes], self.rounds[lanes])

    def _settings(self, lane: int) -> dict[str, Any]:
        own: dict[str, Any] = dict(zip(KEYS, self.draws.values[lane].tolist(), strict=True))
        own |= {"lunarlander.episode": int(self.numbers[lane]), "terrain.points": self.hills(lane)}
        return own | super()._settings(lane)

    def _reset(self, lanes: Integers, mission: LanderMission) -> None:
        super()._reset(lanes, on_grounds(mission, some_of(self.fleet.grounds, lanes)))

    def _assess(self, lanes: Integers, mission: LanderMission) -> Integers:
        return super()._assess(lanes, on_grounds(mission, some_of(self.fleet.grounds, lanes)))


def lunar_recipe(keys: Mapping[str, Any], overrides: Settings | None = None) -> Recipe:
    """Return the mission that an agent flies, with these keys of Gymnasium's and the user's own."""
    ours: dict[str, Any] = dict.fromkeys(CONTROL_KEYS, False) | {"name": "LunarLander", **keys}
    ours |= {f"limits.{name}": bound for name, bound in NO_LIMITS.items()}
    # A start is refused only if it lies inside the lowest hills that an episode can have.
    heights = 0.33 * PAD_LEVEL * np.array([0, 0, 1, 2, 3, 3, 3, 2, 1, 0, 0])
    points = np.column_stack((np.linspace(0.0, WIDTH, len(heights)), heights)).tolist()
    layers = (
        *Recipe.of(builtin_path("lunarlander")).own,
        Layer({"terrain": {"points": points}}, "LunarLander"),
    )
    recipe = Recipe(layers).changed(Overrides(ours))
    return recipe.changed(Overrides(overrides, option="overrides"))
