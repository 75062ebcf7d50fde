"""`import --derive-controls`: the throttle and the turn that fly a mission along a log's path.

The mission is flown beside the log, one row at a time. Each row asks for the acceleration that
the log shows next, plus a correction for however far the flight has strayed. Whatever acts besides
the engine, such as gravity and drag, is measured from the flight, so no rule of physics is repeated
here. A clean log of the same physics never strays, and so gives back the controls that made it.
"""

from math import hypot, isnan
from typing import Any

import numpy as np

from lander_cli.controls.driver import cues_for
from lander_cli.errors import warn
from lander_cli.missions.loader import restore_mission
from lander_cli.model.schema import Frames
from lander_cli.numerics.angles import sincos, wrap
from lander_cli.numerics.jit import Floats
from lander_cli.numerics.scalars import clamp
from lander_cli.physics import kind_for
from lander_cli.physics.lander.dynamics import full_thrust
from lander_cli.physics.lander.model import LANDED, READY, model_of
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.physics.lander.simulation import LanderSimulation
from lander_cli.tables.arrays import first
from lander_cli.telemetry.log import Completed, LogError
from lander_cli.telemetry.noise import noise_of
from lander_cli.telemetry.series import fill_gaps, integral
from lander_cli.telemetry.speeds import slopes
from lander_cli.text import number

MAX_ROWS = 200_000
# A stray is taken back in a second, or in so many rows. Sideways, the craft must first turn.
_SETTLING, _UPWARD_ROWS, _SIDEWAYS_ROWS = 1.0, 1.25, 4.0
_CREEP = 0.3  # m/s, at which a last row that does not follow from the speeds is approached
_COASTING = 0.01  # of full thrust; a weaker push tells nothing of the attitude
_FAR = 0.05  # of the path's extent


def derive_controls(made: Completed) -> Completed:
    """Fill in the controls that a log lacks, and start its mission from the log's first row."""
    frames = dict(made.frames)
    missing = [name for name in ("throttle", "turn") if np.isnan(frames[name]).all()]
    if not missing:
        remedy = "Leave it out, or add --map throttle=none --map turn=none."
        raise LogError("has its own controls, so --derive-controls cannot take effect", remedy)
    if len(frames["t"]) > MAX_ROWS:
        cause = f"is over the limit of {MAX_ROWS:,} rows for --derive-controls"
        raise LogError(cause, "Choose a part with --start and --end.")
    mission = _started_from(made.mission, frames)
    controls, flown = _Follower(mission, frames).fly()
    frames |= {name: controls[name] for name in missing}
    if np.isnan(frames["angle"]).all():
        missing.append("angle")
        frames["angle"] = np.interp(frames["t"], flown["t"], flown["angle"], right=np.nan)
        if frames["state"][-1] >= LANDED:
            frames["angle"][-1] = np.nan  # a tilt that nobody measured must not be judged
    notes = [
        f"{', '.join(missing)} derived from the path, and the mission starts from the first row",
        _report(frames, flown, "throttle" not in missing),
    ]
    return made._replace(
        mission=mission,
        frames=frames,
        derived=[*made.derived, *missing],
        notes=[*made.notes, *notes],
    )


def _started_from(mission: Any, frames: Frames) -> Any:
    values = mission.model_dump()
    opening = {name: float(frames[name][0]) for name in values["start"] if name in frames}
    start = values["start"]
    start |= {"vx": 0.0, "angle": 0.0} | {name: v for name, v in opening.items() if not isnan(v)}
    start["on_ground"] = bool(frames["altitude"][0] <= 0.0 or frames["state"][1] == READY)
    if start["on_ground"]:
        start |= {"vx": 0.0, "vy": 0.0}
    values["craft"]["fuel_capacity"] = max(values["craft"]["fuel_capacity"] or 0.0, start["fuel"])
    values["sim"]["max_time"] = max(mission.sim.max_time, 1.1 * float(frames["t"][-1]))
    return restore_mission(values, "--derive-controls")


class _Follower:
    """Flies a mission along a log. Vectors are complex numbers, x + yi."""

    def __init__(self, mission: LanderMission, log: Frames) -> None:
        self._mission, self._model, self._log = mission, model_of(mission), log
        self._simulation = LanderSimulation(mission)
        # Of several rows in one frame, only the last can set its controls.
        frames = mission.sim.frame_at(log["t"]).astype(np.int64)
        frames[-1] = max(frames[-1], frames[-2] + 1)
        self._rows = np.flatnonzero(np.diff(frames, append=frames[-1] + 1))
        self._frames = frames[self._rows]
        # Semi-implicit Euler moves by the speed of half a substep later.
        self._lead = self._model.h / 2.0 if mission.sim.integrator == "semi-implicit" else 0.0
        x, y = (self._reference(axis) for axis in "xy")
        self._place, self._speed, self._accel = (a + 1j * b for a, b in zip(x, y, strict=True))
        self._angles = _unwrapped(log["t"], log["angle"])[self._rows]
        self._kind = kind_for(mission)
        logged = [
            c for c in self._kind.controls if not c.steers and not np.isnan(log[c.name]).all()
        ]
        held = cues_for(logged, frames.astype(np.float64), log).values.T
        self._own = {control.name: values for control, values in zip(logged, held, strict=True)}
        self._other = -1j * mission.physics.gravity  # the acceleration without the engine

    def fly(self) -> tuple[dict[str, Floats], Frames]:
        """Return the controls on each of the log's rows, and the flight that they give."""
        simulation, chosen = self._simulation, np.zeros((len(self._rows), 2))
        for step in range(len(self._rows) - 1):
            if not simulation.ended:
                chosen[step] = self._controls(step, simulation.row())
                self._advance(step, chosen[step], int(self._frames[step + 1]))
        chosen[-1] = chosen[-2]
        if self._log["state"][-1] >= LANDED and not simulation.ended:  # as a replay flies on
            self._advance(-2, chosen[-1], self._mission.sim.last_frame)
        rows = chosen[self._rows.searchsorted(np.arange(len(self._log["t"])))]
        return {"throttle": rows[:, 0].copy(), "turn": rows[:, 1].copy()}, simulation.frames()

    def _reference(self, axis: str) -> tuple[Floats, Floats, Floats]:
        """Return the positions and speeds to follow along one axis, and each step's acceleration.

        Where the log's speeds do not add up to its positions, the positions win.
        """
        sim, t = self._mission.sim, self._log["t"][self._rows]
        place = self._log[axis][self._rows]
        speed = fill_gaps(t, self._log[f"v{axis}"][self._rows])
        known = ~np.isnan(speed)
        speed = np.interp(t, t[known], speed[known]) if known.any() else np.zeros(len(t))
        excess = place - place[0] - integral(t, speed) - self._lead * (speed - speed[0])
        steps = np.maximum(
            np.diff(t), np.diff(self._frames) / sim.rate * (np.diff(t) * sim.rate < 1.0)
        )
        if len(t) > 3:
            # A stated touchdown sets the last height to 0, whatever it read. That is eased in.
            leap, excess[-1] = excess[-1] - excess[-2], excess[-2]
            if abs(leap) > abs(speed[-1]) * steps[-1] / 2.0:
                ease = leap * np.clip(1.0 - (t[-1] - t) * _CREEP / abs(leap), 0.0, 1.0)
                place, excess = np.append(place[:-1], place[-1] - leap) + ease, excess + ease
            speed = speed + slopes(t, excess, noise_of(t, excess))
        accel = np.diff(speed) / steps
        # Speeds that add up exactly are no measurements, however much a pilot makes them jitter.
        if np.ptp(excess) > 1e-3 and not (noise := noise_of(t, speed)).clean:
            smooth = slopes(t, speed, noise)
            accel = (smooth[1:] + smooth[:-1]) / 2.0
        return place, speed, accel

    def _controls(self, step: int, state: dict[str, Any]) -> tuple[float, float]:
        row, model = self._rows[step], self._model
        seconds = (self._frames[step + 1] - self._frames[step]) / model.rate
        correction = self._correction(step, state, seconds) - self._other
        push, most = self._accel[step] + correction, full_thrust(model, state["fuel"])
        if step == len(self._accel) - 1 and self._log["state"][-1] >= LANDED:
            # The last controls stay in force, so they must not stop the craft above the ground.
            braking = -state["vy"] * abs(state["vy"]) / max(2.5 * state["altitude"], 1e-9)
            push = complex(push.real, min(push.imag, max(braking, -_CREEP) - self._other.imag))

        if isnan(target := self._angles[step + 1]):
            # Over a long row the craft is still turning, so it aims between this push and the next.
            ahead = self._accel[min(step + 1, len(self._accel) - 1)] + correction
            aim = push + (ahead - push) * (1.0 - model.h / seconds) / 2.0
            steers = aim.imag > _COASTING * most and step < len(self._accel) - 1
            target = (
                round(float(np.degrees(np.arctan2(aim.real, aim.imag))), 9)
                if steers
                else state["angle"]
            )
        turn = self._logged("turn", row, self._turn(wrap(target - state["angle"]), seconds, state))
        turned = (
            state["spin"] * seconds
            if self._mission.physics.turn_accel
            else turn * model.turn_rate * seconds
        )
        sin, cos = sincos(wrap(state["angle"] + turned * (1.0 + model.h / seconds) / 2.0))
        # The height matters most, so an error in it counts three times as much as one sideways.
        thrust = (push.real * sin + 9.0 * push.imag * cos) / (sin * sin + 9.0 * cos * cos)
        grounded = self._log["state"][self._rows[step + 1]] == READY
        level = 0.0 if grounded or most <= 0.0 else clamp(thrust / most, 0.0, 1.0)
        level = 0.0 if level < model.min_throttle / 2.0 else level
        return self._logged("throttle", row, round(level, 9)), turn

    def _correction(self, step: int, state: dict[str, Any], seconds: float) -> complex:
        """Return the acceleration that takes back the stray which the next row would show."""
        late = self._frames[step + 1] / self._model.rate - self._log["t"][self._rows[step + 1]]
        velocity = complex(state["vx"], state["vy"])
        travel = (velocity + self._accel[step] * (seconds / 2.0 + self._lead)) * seconds
        goal = self._place[step + 1] + self._speed[step + 1] * late
        stray = goal - complex(state["x"], state["y"]) - travel
        slip = self._speed[step] - velocity

        def along(stray: float, slip: float, rows: float) -> float:
            settling = max(_SETTLING, rows * seconds)
            return (stray + slip * (1.6 * settling - seconds)) / settling**2

        sideways = along(stray.real, slip.real, _SIDEWAYS_ROWS)
        return complex(sideways, along(stray.imag, slip.imag, _UPWARD_ROWS))

    def _turn(self, change: float, seconds: float, state: dict[str, Any]) -> float:
        """Return the control that turns the craft by so many degrees, or as far as it can."""
        if torque := self._mission.physics.turn_accel:
            settling = max(2.0 * seconds, 0.25)
            spin = np.copysign(min(abs(change) / settling, (abs(change) * torque) ** 0.5), change)
            return round(clamp((spin - state["spin"]) / (torque * seconds), -1.0, 1.0), 9)
        reach = self._model.turn_rate * seconds
        return round(clamp(change / reach, -1.0, 1.0), 9) + 0.0 if reach else 0.0

    def _logged(self, name: str, row: int, derived: float) -> float:
        """Return the log's own control, if it has that column."""
        return derived if name not in self._own else float(self._own[name][row])

    def _advance(self, step: int, controls: Floats, until: int) -> None:
        """Fly to a frame, and measure on the last step what acts besides the engine."""
        simulation = self._simulation
        given = {name: values[self._rows[[step]]] for name, values in self._own.items()}
        given |= {"throttle": controls[:1], "turn": controls[1:]}
        cues = cues_for(self._kind.controls, np.zeros(1), given)
        simulation.advance(cues, until - 1)
        before = simulation.row()
        simulation.advance(cues, until)
        after = simulation.row()
        if before["altitude"] > 0.0 and not simulation.ended and after["frame"] > before["frame"]:
            turned = wrap(after["angle"] - before["angle"])
            sin, cos = sincos(
                wrap(after["angle"] - turned * (1.0 - 1.0 / self._model.substeps) / 2.0)
            )
            gained = complex(after["vx"] - before["vx"], after["vy"] - before["vy"])
            self._other = gained * self._model.rate - after["accel"] * complex(sin, cos)


def _unwrapped(t: Floats, angles: Floats) -> Floats:
    known = ~np.isnan(angles)
    if not known.any():
        return angles
    return np.interp(t, t[known], np.unwrap(angles[known], period=360.0))


def _report(log: Frames, flown: Frames, own_throttle: bool) -> str:
    """Return how far the replay strays from the log, and warn if that is far."""
    t, end = log["t"], first(flown["state"] >= LANDED) or -1
    height, side = (
        float(np.abs(np.interp(t, flown["t"], flown[n]) - log[n]).max()) for n in ("altitude", "x")
    )
    report = (
        f"a replay strays by at most {number(height, 'm')} in altitude and {number(side, 'm')} in "
        "x, and ends "
        f"at {number(float(flown['t'][end]), 's')} with vy {number(float(flown['vy'][end]), 'm/s')}"
    )
    extent = hypot(np.ptp(log["x"]), np.ptp(log["y"]))
    if height > max(_FAR * np.ptp(log["altitude"]), 1.0) or side > max(_FAR * extent, 1.0):
        why = "its thrust, turn rate, gravity and ground"
        why = "its fuel, which runs out" if flown["fuel"][-1] <= 0.0 else why
        if flown["state"][-1] < LANDED and flown["t"][-1] < 0.99 * t[-1]:
            why = "its terrain, which the flight leaves"
        why += "; or let the throttle be derived too, with --map throttle=none" * own_throttle
        warn(f"the mission cannot follow the log: {report}. Check {why}")
    return report
