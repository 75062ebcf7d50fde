"""An episode of Gymnasium's own LunarLander as a flight, in the terms of the mission `lunarlander`.

It is read from Box2D's bodies, which no wrapper can change. Its engines' scatter is not lander's,
so like an imported log it cannot be replayed.
"""

from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np

from lander_cli.flight.model import Flight
from lander_cli.flight.origin import Imported
from lander_cli.gym.lunar_cases import lunar_recipe
from lander_cli.gym.lunar_draws import RATE, WIDTH
from lander_cli.gym.lunar_kernel import engines_for
from lander_cli.missions.loader import portable
from lander_cli.model.schema import CONTACT, Event
from lander_cli.model.verdict import Verdict
from lander_cli.numerics.jit import Floats
from lander_cli.physics import kind_for
from lander_cli.physics.lander.box import box_of, tipping_angle
from lander_cli.physics.lander.legs.impacts import REST, name_of
from lander_cli.physics.lander.legs.outline import HULL, LEFT, RIGHT
from lander_cli.physics.lander.lunarlander.flight import HULL_CENTRE, ORIGIN
from lander_cli.physics.lander.model import FLYING, STATES
from lander_cli.physics.lander.settings import LanderMission

_OPEN = 0.395  # a joint's angle in radians, when its leg is open
_TO_SLEEP = 25  # steps


def is_box2d_lander(env: object) -> bool:
    modules = (each.__module__ for each in type(env).__mro__)
    return "gymnasium.envs.box2d.lunar_lander" in modules


class Box2DEpisode:
    """Begin it just after a reset, and `note` each step."""

    def __init__(self, env: Any) -> None:
        self._env, self._rows = env, [self._row(env)]
        self._engines: list[tuple[float, float]] = []
        windy = float(bool(env.enable_wind))
        self._keys = {
            "physics.gravity": -float(env.world.gravity[1]),
            "lunarlander.wind_power": windy * abs(env.wind_power),
            "lunarlander.turbulence_power": windy * abs(env.turbulence_power),
            "terrain.points": [
                [*map(float, p)]
                for p in (env.sky_polys[0][0], *(each[1] for each in env.sky_polys))
            ],
        }

    def note(self, action: Sequence[float]) -> None:
        self._engines.append(engines_for(self._env.continuous, action[0], action[-1]))
        self._rows.append(self._row(self._env))

    def flight(self, timed_out: bool) -> Flight:
        outcome = self._outcome() or ("TIMEOUT" if timed_out else "STOPPED")
        x, y, vx, vy, turned, spin, left, right, touching = np.array(self._rows).T.copy()
        sin, cos = np.sin(-turned), np.cos(turned)
        rows = {
            "x": x - ORIGIN * sin,
            "y": y - ORIGIN * cos,
            "vx": vx + HULL_CENTRE * spin * cos,
            "vy": vy - HULL_CENTRE * spin * sin,
            "angle": 180.0 - (180.0 + np.degrees(turned)) % 360.0,
            "spin": -np.degrees(spin),
        }
        keys = self._keys | {f"start.{name}": float(values[0]) for name, values in rows.items()}
        keys |= {"sim.max_time": len(self._engines) / RATE} if outcome == "TIMEOUT" else {}
        mission = cast(
            LanderMission, portable(lunar_recipe({}).build(keys, "RecordFlights", checked=""))
        )

        main, side = np.array([*self._engines, (0.0, 0.0)]).T.copy()
        rows |= {"throttle": main, "turn": side, "strafe": side, "touching": touching}
        rows |= {"frame": np.arange(len(x)), "t": np.arange(len(x)) / RATE}
        rows |= {"accel": np.roll(main, 1) * mission.physics.max_accel}
        rows |= {"fuel": np.full(len(x), mission.start.fuel), "state": np.full(len(x), FLYING)}
        rows |= _of_legs(mission, rows, left, right)
        rows["state"][-1] = STATES.index(outcome) if outcome in STATES else FLYING
        arrays = {c.name: rows[c.name].astype(c.dtype) for c in kind_for(mission).columns}
        events = (*_impacts(mission, rows), *([_rest(rows)] if outcome == "LANDED" else []))
        origin = Imported("Gymnasium's LunarLander", outcome=cast(Any, outcome))
        return Flight(mission, arrays, Verdict(""), origin, events=events).judged(mission)

    def _outcome(self) -> str | None:
        """Return the verdict by which Gymnasium has ended the episode, if it has."""
        env = self._env
        if not env.lander.awake:
            return "LANDED"
        is_outside = abs((env.lander.position[0] - WIDTH / 2.0) / (WIDTH / 2.0)) >= 1.0
        return "CRASHED" if env.game_over else "OUT_OF_BOUNDS" if is_outside else None

    @staticmethod
    def _row(env: Any) -> tuple[float, ...]:
        hull, (right, left) = env.lander, env.legs
        touching = LEFT * left.ground_contact + RIGHT * right.ground_contact + HULL * env.game_over
        motion = *hull.position, *hull.linearVelocity, hull.angle, hull.angularVelocity
        return *motion, -left.joint.angle - _OPEN, right.joint.angle - _OPEN, touching


def _of_legs(mission: LanderMission, rows: dict[str, Any], *folds: Floats) -> dict[str, Floats]:
    """Return the columns that follow from the angle by which each leg has folded, left first."""
    box, tilt = box_of(mission), np.radians(rows["angle"])
    strokes, heights = [], []
    for sense, fold in zip((-1.0, 1.0), folds, strict=True):
        foot = complex(box.half_width, -box.half_height - ORIGIN) * np.exp(1j * fold.clip(0.0))
        strokes.append((foot.imag + box.half_height + ORIGIN).clip(0.0))
        place = (sense * foot.real + 1j * (foot.imag + ORIGIN)) * np.exp(-1j * tilt)
        heights.append(rows["y"] + place.imag - mission.ground_height(rows["x"] + place.real))
    is_down, upright = rows["touching"] > 0.0, tipping_angle(box, 0.0)
    return {
        "stroke_left": strokes[0],
        "stroke_right": strokes[1],
        "most_stroke": np.maximum.accumulate(np.maximum(*strokes) * is_down),
        "altitude": np.minimum(*heights),
        "tip_margin": np.minimum.accumulate(upright - abs(rows["angle"]) * is_down),
    }


def _impacts(mission: LanderMission, rows: dict[str, Any]) -> Iterator[Event]:
    """Yield an event for each part's new contact.

    Box2D may have slowed the craft in the step that reports one, so the faster of two rows counts.
    """
    touching = rows["touching"].astype(np.int64)
    struck = touching[1:] & ~touching[:-1]
    for frame in (np.flatnonzero(struck) + 1).tolist():
        row = frame - int(rows["vy"][frame - 1] < rows["vy"][frame])
        details: dict[str, Any] = {k: float(rows[k][frame]) for k in ("x", "y", "angle", "fuel")}
        details |= {name: float(rows[name][row]) for name in ("vx", "vy", "spin")}
        parts = int(struck[frame - 1])
        x = details["x"] + box_of(mission).half_width * {LEFT: -1.0, RIGHT: 1.0}.get(parts, 0.0)
        details |= {"part": name_of(parts), "speed": max(-details["vy"], 0.0)}
        yield Event(
            frame / RATE, frame, CONTACT, details | {"at_x": x, "at_y": mission.ground_height(x)}
        )


def _rest(rows: dict[str, Any]) -> Event:
    last_struck = np.flatnonzero(np.diff(rows["touching"], prepend=0.0)).max(initial=0)
    frame = max(len(rows["t"]) - 1 - _TO_SLEEP, int(last_struck))
    return Event(
        frame / RATE, frame, REST, {name: float(rows[name][-1]) for name in ("x", "angle")}
    )
