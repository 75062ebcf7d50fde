"""Makes a lander flight of another program's log: derives what it lacks, and says so."""

from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.errors import warn
from lander_cli.flight.uncertainty import for_unknown_craft
from lander_cli.numerics.angles import wrap
from lander_cli.numerics.jit import Floats
from lander_cli.physics.kind import used_columns
from lander_cli.physics.lander.judge import find_events, judge
from lander_cli.physics.lander.model import (
    COLUMNS,
    CRASHED,
    FLYING,
    LANDED,
    OUT_OF_FUEL,
    READY,
    STATES,
)
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.tables.arrays import first
from lander_cli.telemetry.derived_controls import derive_controls
from lander_cli.telemetry.derived_speed import Derived, derive_speed, never_upwards
from lander_cli.telemetry.descents import TOUCHING
from lander_cli.telemetry.final_approach import DEVIATIONS, ApproachEstimate
from lander_cli.telemetry.ground import fitted_mission, standing_heights
from lander_cli.telemetry.height_columns import choose_heights
from lander_cli.telemetry.log import Completed, Log, LogError, Telemetry
from lander_cli.telemetry.noise import noise_of
from lander_cli.telemetry.screening import relaunches, screen
from lander_cli.telemetry.series import fill_gaps, integral, rate_ratio
from lander_cli.telemetry.several_tables import SPEEDS, speeds_until
from lander_cli.telemetry.speeds import hidden_change
from lander_cli.telemetry.touchdown import (
    LoggedContact,
    contact_at,
    contact_on_row,
    cut_at,
    sudden_stop,
)
from lander_cli.telemetry.touchdown_search import Touchdown, TouchdownSearch
from lander_cli.text import counted, number

_POSITIONS = ("x", "y", "altitude")


def complete(mission: LanderMission, log: Log) -> Completed:
    draft = _Draft(mission, log)
    draft.add_positions()
    contact = draft.find_contact()
    draft.end_at(contact)
    return draft.finished(contact is not None)


class _Draft:
    def __init__(self, mission: LanderMission, log: Log) -> None:
        self._mission, self._log = mission, log
        self.columns = dict(log.columns)
        self._derived: list[str] = []
        self._notes: list[str] = []
        self._t = log.columns["t"]
        self._found: Touchdown | None = None
        self._uncertainty: dict[str, float] = {}
        self._worst_case: dict[str, float] = {}
        # Without a mission the ground is unknown, so a lone y can only be the height above it.
        self._height = "y" if "y" in log.columns or log.has_mission else "altitude"
        if "angle" in self.columns:
            angles = self.columns["angle"] = self.columns["angle"].copy()
            beyond = (angles <= -180.0) | (angles > 180.0)
            angles[beyond] = [wrap(angle) for angle in angles[beyond].tolist()]

    def add_positions(self) -> None:
        """Derive x and altitude, and also y if the log or the mission says where the ground is."""
        columns, log = self.columns, self._log
        if "x" not in columns:
            x = log.starts.get("x", self._mission.start.x if log.has_mission else 0.0)
            if "vx" in columns:
                self._derive("x", x + self._travel("vx"), f"derived from vx, from {number(x, 'm')}")
            else:
                self._derive("x", np.full(len(self._t), x), f"has no data, and stays at {x:g} m")
        for name in _POSITIONS:
            if name in log.columns and np.isnan(columns[name]).any():
                columns[name] = self._with_gaps_filled(name)
        heights = [name for name in ("y", "altitude") if name in columns or name in log.starts]
        if len(heights) == 2 and (idle := [name for name in heights if name in log.starts]):
            cause = f"--offset {idle[-1]} cannot take effect: y and altitude follow from each other"
            raise LogError(cause, "Offset only the one that is read, or that vy counts from.")
        if not {"y", "altitude"} & columns.keys():
            self._height_from_speed()
        if not log.has_mission:
            if "altitude" not in columns:
                self._derive("altitude", columns["y"], "taken to be y, with the feet down at y = 0")
        elif "y" not in columns:
            self._derive("y", columns["altitude"] + self._standing(), "derived from altitude")
        elif "altitude" not in columns:
            self._derive("altitude", columns["y"] - self._standing(), "derived from y")
        if np.nanmax(columns["altitude"], initial=-np.inf) < 0.0:
            name = "altitude" if "altitude" in log.columns else "y"
            remedy = f"If down is positive add --scale {name}=-1; to lift it, --offset {name}=N."
            raise LogError("the craft is below the ground on every row", remedy)

    def find_contact(self) -> LoggedContact | None:
        """Find the contact: at the stated time, else where the state says, else by the altitude."""
        log, t, columns = self._log, self._t, self.columns
        if log.end is not None:
            return contact_at(t, log.end)._replace(stated=True)
        if "state" in columns and (row := first(columns["state"][1:] >= LANDED)) is not None:
            self._check_state(row + 1)
            return contact_on_row(columns, row + 1)
        search = TouchdownSearch(log, self._readings("altitude"), exact=self._is_exact())
        found = self._found = search.find()
        self._notes += search.notes
        if found is None:
            return None
        contact = contact_at(t, found.t)
        if found.estimate and "vy" in log.columns:
            # A logged speed times the impact better than a noisy altitude, and is 0 just after it.
            reach = found.estimate.t_uncertainty
            if not log.merged and (row := sudden_stop(t, columns["vy"], found.t, reach)):
                return LoggedContact(row, 1.0, float(t[row]), fitted=True, stops_dead=True)
            if found.first_zero is not None and abs(found.first_zero - found.t) <= max(
                reach, t[contact.row] - t[contact.row - 1]
            ):
                found = found._replace(t=found.first_zero)
                contact = contact_at(t, found.t)
        if found.t != found.first_zero:
            return contact._replace(fitted=True)
        plain = contact_on_row(columns, contact.row)
        return plain if abs(plain.t - found.t) < 1e-9 else contact._replace(fitted=True)

    def end_at(self, contact: LoggedContact | None) -> None:
        """Add the speeds, and drop what follows the contact."""
        flying = len(self._t) if contact is None else max(2, contact.row)
        self._check_positions(flying)
        derived: dict[str, tuple[str, Derived]] = {}
        for speed, position in zip(SPEEDS, ("x", self._height), strict=True):
            if speed in self.columns:
                self._use_logged(speed, position, contact, flying)
            elif speed == "vy" or "x" in self._log.columns:
                derived[speed] = position, self._speed_of(position, contact)
                self._derive(speed, derived[speed][1].values, f"derived from {position}")
        if contact is None:
            return
        rate = self._mission.sim.rate
        whole_steps = self._log.has_mission and self._mission.sim.integrator == "semi-implicit"
        self.columns, notes = cut_at(self.columns, contact, 1.0 / rate if whole_steps else 0.0)
        self._notes += notes
        self._check_positions(len(self.columns["t"]))
        for speed, (position, found) in derived.items():
            self._settle(speed, position, found)
        if "vy" in self._log.columns and self._found and self._found.estimate:
            self._hold_against(self._found.estimate)
        if (left := len(self._t) - contact.row - (contact.share > 0.0)) > 0:
            self._notes.append(f"{counted(left, 'row')} after the touchdown left out")

    def finished(self, touched: bool) -> Completed:
        columns, mission = self.columns, self._mission
        if not self._log.has_mission:
            if "y" not in columns:
                self._derive("y", columns["altitude"] + self._standing(), "derived from altitude")
            mission = fitted_mission(mission, columns)
        rows = len(columns["t"])
        frames: dict[str, NDArray[Any]] = {
            column.name: np.array(columns.get(column.name, np.full(rows, nan)))
            for column in used_columns(COLUMNS, mission)
        }
        told = frames["state"][-1]
        frames["frame"], frames["state"] = np.arange(rows, dtype=np.int64), self._states(touched)
        if touched:
            verdict = judge(mission, frames, find_events(frames))
            outcome = (verdict if self._log.has_mission else for_unknown_craft(verdict)).outcome
            frames["state"][-1] = STATES.index(outcome)
            if told >= LANDED and STATES[int(told)] != outcome:
                self._notes.append(f"the table says {STATES[int(told)]}; the limits say {outcome}")
        return Completed(
            mission, frames, self._derived, self._notes, self._uncertainty, self._worst_case
        )

    def _readings(self, position: str) -> Floats:
        """Return a position with NaN wherever the column that it comes from has no reading."""
        sources = ("x",) if position == "x" else (position, "altitude", "y")
        logged = next((self._log.columns[n] for n in sources if n in self._log.columns), 0.0)
        return np.where(np.isnan(logged), np.nan, self.columns[position])

    def _is_exact(self) -> bool:
        """Whether the altitude is no measurement: it is summed from vy, or follows a clean y."""
        logged = self._log.columns
        if "y" not in logged:
            return "altitude" not in logged
        rows = self._log.known("y")
        moves = "altitude" in logged or (self._log.has_mission and np.ptp(self.columns["x"]) > 0.0)
        return bool(moves) and not noise_of(self._t[rows], logged["y"][rows]).size

    def _check_state(self, row: int) -> None:
        """Warn of a state that tells of the touchdown only once the craft is at rest."""
        altitude = self.columns["altitude"][:row]
        if row > 3 and (altitude[-3:] <= TOUCHING).all() and altitude.max() > TOUCHING:
            warn(
                f"{self._log.where(row)}: the state ends the flight here, but the craft was down "
                "earlier, perhaps faster. "
                "To end it where altitude reaches 0, add --map state=none"
            )

    def _use_logged(
        self, speed: str, position: str, contact: LoggedContact | None, flying: int
    ) -> None:
        estimate = self._found.estimate if self._found else None
        if self._log.merged:
            end = contact.t - (estimate.t_uncertainty if estimate else 0.0) if contact else np.inf
            self.columns[speed] = speeds_until(self._t, self.columns[speed], end)
        self._compare(speed, position, flying)
        if estimate and speed == "vy":  # beside a noisy altitude, it is a measurement too
            rows = self._log.known(speed)
            rows = rows[rows < flying]
            if size := noise_of(self._t[rows], self.columns[speed][rows]).size:
                self._uncertainty[speed] = round(DEVIATIONS * size, 3)
                self._notes.append(
                    f"vy is logged with noise, to ± {number(self._uncertainty[speed], 'm/s')}"
                )

    def _hold_against(self, fitted: ApproachEstimate) -> None:
        """Doubt a logged vy that is softer than the altitude's fall, as a smoothed one is."""
        logged = float(self.columns["vy"][-1])
        allowed = max(fitted.uncertainty, fitted.worst_case) + self._uncertainty.get("vy", 0.0)
        if logged - fitted.speed > max(allowed, -0.2 * fitted.speed):
            self._uncertainty["vy"] = round(logged - fitted.speed + fitted.uncertainty, 3)
            warn(
                f"{self._log.where()}: vy reads {number(logged, 'm/s')} at the touchdown, but the "
                f"height falls at {number(-fitted.speed, 'm/s')}. If vy is smoothed across the "
                "impact, add --map vy=none"
            )

    def _speed_of(self, position: str, contact: LoggedContact | None) -> Derived:
        found, falls = None, position != "x"
        if falls and contact and not self._is_exact():
            ground = (self.columns[position] - self.columns["altitude"])[: contact.row]
            found = self._found if np.ptp(ground) < 1e-6 else None
        return derive_speed(self._log, self._readings(position), contact, found, falls)

    def _settle(self, speed: str, position: str, found: Derived) -> None:
        """Give the last row the best estimate of a derived speed, and record its uncertainty."""
        values = self.columns[speed]
        if speed == "vy" and found.fitted is None and not self._log.raw:
            found = never_upwards(found, values[-1], self.columns["t"], self.columns[position])
        values[-1] = values[-1] if found.fitted is None else found.fitted
        self._notes += found.described(speed, float(values[-1]), position)
        if found.uncertainty is not None:
            self._uncertainty[speed] = found.uncertainty
            hidden = hidden_change(self.columns["t"], found.noise) if speed == "vy" else 0.0
            self._worst_case[speed] = max(found.worst_case, hidden)

    def _derive(self, name: str, values: Floats, how: str) -> None:
        self.columns[name] = values
        self._derived.append(name)
        self._notes.append(f"{name} {how}")

    def _with_gaps_filled(self, name: str) -> Floats:
        values = self.columns[name]
        filled = fill_gaps(self._t, values)
        count = int(np.isnan(values).sum() - np.isnan(filled).sum())
        if count and not self._log.merged:
            self._notes.append(f"{counted(count, 'gap')} in {name} bridged by straight lines")
        return filled

    def _check_positions(self, rows: int) -> None:
        """Refuse a gap at either end of a position, or of the speed that gave it: it cannot be
        filled.
        """
        for name in sorted(_POSITIONS, key=lambda name: name in self._derived):
            if name in self.columns and (gaps := np.isnan(self.columns[name][:rows])).any():
                row = min(int(gaps.argmax()), len(self._t) - 1)
                remedy = "Fill it in, or keep the rows that have it with --start and --end."
                raise LogError(f"{name} has no data, nor a row on each side", remedy, row)

    def _travel(self, speed: str) -> Floats:
        if np.isnan(self.columns[speed][0]):
            raise LogError(f"{speed} has no data to start from", "Begin later, with --start.", 0)
        return integral(self._t, fill_gaps(self._t, self.columns[speed]))

    def _height_from_speed(self) -> None:
        log, mission = self._log, self._mission
        if "vy" not in self.columns:
            raise LogError(
                "has no column for altitude, y or vy", "Choose one with --map altitude=HEADER."
            )
        climb = self._travel("vy")
        if name := next((name for name in ("altitude", "y") if name in log.starts), None):
            start = log.starts[name]
            self._height = "y" if name == "y" else self._height
        elif log.has_mission:
            name = "altitude" if mission.start.on_ground else "y"
            start = 0.0 if mission.start.on_ground else mission.start.y
        elif log.end is not None:
            name, start = "altitude", -float(np.interp(log.end, self._t, climb))
        else:
            raise LogError(
                "has a vertical speed, but no height to count from",
                "Give the first row's with --offset altitude=METRES, or give --touchdown-at.",
            )
        if name == "altitude" and log.has_mission:  # vy changes y, while the ground may slope
            name, start = "y", start + float(self._standing()[0])
        self._derive(name, start + climb, f"derived from vy, from {number(start, 'm')}")

    def _standing(self) -> Floats:
        return standing_heights(self._mission, self.columns, level=not self._log.has_mission)

    def _compare(self, speed: str, position: str, rows: int) -> None:
        """Catch a speed whose sign or unit is not its position's."""
        source = position if position in self._log.columns or position == "x" else "altitude"
        if source not in self._log.columns:
            return
        series = self._t[:rows], self.columns[source][:rows], self.columns[speed][:rows]
        ratio = rate_ratio(*series)
        if ratio is None and rows > 100:  # noise may hide the change in one step, but not in many
            ratio = rate_ratio(*series, stride=rows // 25)
        if ratio is not None and ratio < 0.0 and speed not in self._log.scaled:
            raise LogError(
                f"{speed} and the change in {source} have opposite signs",
                f"Up and right are positive here. Turn one with --scale {speed}=-1, "
                f"or keep both with --scale {speed}=1.",
            )
        if ratio is not None and not 0.7 < ratio < 1.4:
            warn(
                f"{source} changes {ratio:.3g} times as fast as {speed} says; "
                "--scale or --rate may be needed"
            )

    def _states(self, touched: bool) -> NDArray[np.int8]:
        columns = self.columns
        states = np.full(len(columns["t"]), FLYING, np.int8)
        if "fuel" in columns:
            states[columns["fuel"] <= 0.0] = OUT_OF_FUEL
        aloft = columns["altitude"] > 0.0
        if self._found:  # noise on the pad is no lift-off
            grounded = np.flatnonzero(~aloft & (columns["t"] < self._found.liftoff))
            aloft[: grounded.max(initial=0)] = False
        states[: max(1, int(aloft.argmax()))] = READY
        if "state" in columns:
            told = columns["state"] < LANDED
            states[told] = columns["state"][told]
        if touched:
            states[-1] = CRASHED  # until the judge finds otherwise
        return states


TELEMETRY = Telemetry(
    aliases={
        "x": ("xposition", "positionx", "xpos", "posx", "downrange"),
        "y": ("yposition", "positiony", "ypos", "posy"),
        "vx": ("xvelocity", "velocityx", "xvel", "velx", "horizontalspeed", "horizontalvelocity"),
        "vy": ("yvelocity", "velocityy", "yvel", "vely", "verticalspeed", "verticalvelocity"),
        "altitude": ("alt", "height"),
        "angle": ("tilt",),
        "fuel": ("propellant",),
    },
    positions=_POSITIONS,
    fitted=("seed", "sim", "start", "terrain", "craft.fuel_capacity"),
    complete=complete,
    choose_columns=choose_heights,
    screen=screen,
    relaunches=relaunches,
    derive_controls=derive_controls,
)
