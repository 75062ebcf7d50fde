"""The task of `LunarLander-v0`: Gymnasium's observations, actions and rewards."""

from math import pi, sqrt
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from lander_cli.errors import LanderError, quoted
from lander_cli.gym.cases import Flags
from lander_cli.gym.lunar_cases import HEIGHT, RATE, WIDTH, LunarCases, lunar_recipe
from lander_cli.gym.recorder import Controls
from lander_cli.gym.task import Observation, Task
from lander_cli.missions.overrides import Settings
from lander_cli.numerics.angles import RADIAN, sincos
from lander_cli.numerics.exponential import bounded_exp
from lander_cli.numerics.jit import Entry, Floats, Integers
from lander_cli.physics.lander.legs.outline import LEFT, RIGHT
from lander_cli.physics.lander.model import slot
from lander_cli.sweeps.distributions import Vary

_HIGH = np.array([2.5, 2.5, 10.0, 10.0, 2.0 * pi, 10.0, 1.0, 1.0], np.float32)
_LOW = np.array([*-_HIGH[:6], 0.0, 0.0], np.float32)
# The throttle, turn and strafe of each discrete action. A side engine both turns and pushes.
_BUTTONS = np.array([[0, 0, 0], [0, -1, -1], [1, 0, 0], [0, 1, 1]], np.float32)
_ENDING, _MAIN_COST, _SIDE_COST = 100.0, 0.3, 0.03
_MOST_POWER = 1000.0
_NUMBERS = (int, float, np.integer, np.floating)


class LunarTask(Task):
    cases: LunarCases
    _shapings: Floats
    _turbulence: float  # its share of `turn`

    def __init__(
        self,
        count: int,
        continuous: bool = False,
        gravity: float = -10.0,
        enable_wind: bool = False,
        wind_power: float = 15.0,
        turbulence_power: float = 1.5,
        overrides: Settings | None = None,
        vary: Vary = None,
    ) -> None:
        if not (isinstance(gravity, _NUMBERS) and -12.0 < gravity < 0.0):
            remedy = "Give a number between -12 and 0: it is negative, as in Gymnasium."
            raise LanderError(f"cannot be {quoted(gravity)}", "gravity", remedy)
        powers = {"wind_power": wind_power, "turbulence_power": turbulence_power}
        for name, power in powers.items():
            if not (isinstance(power, _NUMBERS) and 0.0 <= power <= _MOST_POWER):
                remedy = f"Give a number from 0 to {_MOST_POWER:,.0f}."
                raise LanderError(f"cannot be {quoted(power)}", name, remedy)
        wind, turbulence = (float(power) if enable_wind else 0.0 for power in powers.values())
        recipe, self._turbulence = lunar_recipe(float(gravity), wind, turbulence, overrides)
        super().__init__(LunarCases(recipe, vary, count), continuous, axes=2, buttons=4)
        self.observation_space = spaces.Box(_LOW, _HIGH)
        self._shapings = np.zeros(count)

    def begin(self, lanes: Integers) -> None:
        self._shapings[lanes] = self._measured(self.cases.fleet.states[lanes])[1]

    def controls(self, actions: NDArray[Any]) -> Controls:
        if self.continuous:
            main, side = np.asarray(actions, np.float64).clip(-1.0, 1.0).T
            controls = np.empty((len(actions), 3), np.float32)
            controls[:, 0] = np.where(main > 0.0, 0.5 * (main + 1.0), 0.0)
            controls[:, 1] = controls[:, 2] = np.where(abs(side) > 0.5, side, 0.0)
        else:
            controls = _BUTTONS.take(actions, axis=0)
        if self._turbulence:
            _add_turbulence(self.cases.fleet.states, self.cases.numbers, self._turbulence, controls)
        return controls

    def observe(self, states: Floats) -> Observation:
        return self._measured(states)[0]

    def rewards(self, controls: Controls) -> Floats:
        before, self._shapings = self._shapings, self._measured(self.cases.fleet.states)[1]
        main, _, side = controls.astype(np.float64).T
        return np.asarray(self._shapings - before - _MAIN_COST * main - _SIDE_COST * abs(side))

    def last_rewards(self, rewards: Floats, landed: Flags) -> Floats:
        return np.where(landed, _ENDING, -_ENDING)

    def ended(self) -> Flags:
        return super().ended() | self.cases.wrecked()

    def _measured(self, states: Floats) -> tuple[Observation, Floats]:
        seen, shapings = np.empty((len(states), 8), np.float32), np.empty(len(states))
        _measure(states, self.cases.goals.item(1), seen, shapings)
        return seen, shapings


@Entry
def _measure(states: Floats, standing_y: float, seen: Observation, shapings: Floats) -> None:
    """Write each observation, and the score whose change a step earns.

    Gymnasium's angles are anticlockwise, and its first leg is the right one.
    """
    across, up = WIDTH / 2.0, HEIGHT / 2.0
    for lane in range(len(shapings)):
        x, y = (states[lane, slot.x] - across) / across, (states[lane, slot.y] - standing_y) / up
        vx, vy = states[lane, slot.vx] * across / RATE, states[lane, slot.vy] * up / RATE
        angle = 0.0 - states[lane, slot.angle] * RADIAN
        spin = 0.0 - states[lane, slot.spin] * RADIAN * 20.0 / RATE
        touching = int(states[lane, slot.touching])
        right, left = 1.0 if touching & RIGHT else 0.0, 1.0 if touching & LEFT else 0.0
        for index, value in enumerate((x, y, vx, vy, angle, spin, right, left)):
            seen[lane, index] = value
        away = sqrt(x * x + y * y) + sqrt(vx * vx + vy * vy) + abs(angle)
        shapings[lane] = 10.0 * (right + left) - 100.0 * away


@Entry
def _add_turbulence(states: Floats, numbers: Integers, share: float, controls: Controls) -> None:
    """Give this share of `turn` to Gymnasium's torque, which stops while a foot touches.

    That is tanh(sin(0.02 n) + sin(0.01 π n)), for steps n that count from a random number.
    """
    for lane in range(len(numbers)):
        torque = 0.0
        if int(states[lane, slot.touching]) & (LEFT | RIGHT) == 0:
            step = states[lane, slot.frame] + numbers[lane] % 20_000
            waves = sincos(0.02 * step / RADIAN)[0] + sincos(1.8 * step)[0]
            torque = 1.0 - 2.0 / (bounded_exp(2.0 * waves) + 1.0)
        controls[lane, 1] = (1.0 - share) * controls[lane, 1] + share * torque
