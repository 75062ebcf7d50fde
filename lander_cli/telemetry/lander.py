"""Makes a lander flight of another program's log: derives what it lacks, and says so."""

from contextlib import suppress
from dataclasses import replace
from math import hypot, nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lander_cli.errors import suppress_warnings, warn
from lander_cli.flight.uncertainty import for_unknown_craft
from lander_cli.model.schema import CONTACT, Column, events_where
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
from lander_cli.telemetry.derived_controls import derive_controls
from lander_cli.telemetry.derived_speed import Derived, derive_speed, never_upwards
from lander_cli.telemetry.descents import Descent
from lander_cli.telemetry.final_approach import DEVIATIONS
from lander_cli.telemetry.flags import flagged_rows
from lander_cli.telemetry.ground import fitted_mission, standing_heights
from lander_cli.telemetry.ground_level import check_other_ground, find_ground
from lander_cli.telemetry.lander_columns import choose_columns
from lander_cli.telemetry.log import Completed, Log, LogError, Telemetry
from lander_cli.telemetry.lunar_episode import outcome_of, touchdown_row
from lander_cli.telemetry.noise import noise_of
from lander_cli.telemetry.reading import Question
from lander_cli.telemetry.screening import relaunches, screen
from lander_cli.telemetry.series import fill_gaps, integral
from lander_cli.telemetry.several_tables import speeds_until
from lander_cli.telemetry.side_view import side_view
from lander_cli.telemetry.speeds import hidden_change
from lander_cli.telemetry.touchdown import (
    LoggedContact,
    contact_at,
    contact_on_row,
    cut_at,
    end_of_sinking,
    logged_impact,
    sudden_stop,
)
from lander_cli.telemetry.touchdown_search import Touchdown, TouchdownSearch
from lander_cli.text import counted, number

_POSITIONS = ("x", "y", "altitude")
_SIDEWAYS = {"x", "vx", "angle", "roll"}
_MOST_TOUCHES = 20  # of each kind, that are judged one by one
_FAR_OFF = 5.0  # m/s, by which no sloping ground makes a logged speed exceed the height's
_SAME_SPEED = 0.3  # m/s, within which a logged speed and a slope are not in conflict


def complete(mission: LanderMission, log: Log) -> Completed:
    draft = _Draft(mission, log)
    if log.logger and log.logger.rate and {"y", "vy"} <= log.columns.keys():
        return draft.whole_episode()
    made = draft.up_to_touchdown()
    if made.frames["state"][-1] != LANDED:
        return made
    if name := _unanchored_height(log):
        check_other_ground(log, name, made.frames["t"][-1], mission.limits.max_vertical_speed)
    # The fastest touch keeps the limits, but a slower one may be sideways or tilted.
    for touch in draft.touches if _SIDEWAYS & log.columns.keys() else ():
        other = _Draft(mission, log, touch)
        with suppress(Question, LogError), suppress_warnings():
            other.up_to_touchdown()
        if {"max_horizontal_speed", "max_tilt"} & {*other.reasons}:
            return _Draft(mission, log, touch).up_to_touchdown()
    return made


def _unanchored_height(log: Log) -> str | None:
    """Return the logged height, if nothing but the log shows where its ground is."""
    name = "altitude" if "altitude" in log.columns else "y"
    known = log.has_mission and "y" in log.columns  # the mission's ground is exact
    stated = log.raw or log.end is not None or name in log.anchored
    return None if known or stated or name not in log.columns else name


class _Draft:
    def __init__(
        self, mission: LanderMission, log: Log, touch: Descent | int | None = None
    ) -> None:
        """`touch` is the descent or the flagged row to end at, in place of the hardest."""
        self._mission, self._log, self._touch = mission, log, touch
        self.touches: list[Descent | int] = []  # if there are several
        self.reasons: tuple[str, ...] = ()  # the limits that the touchdown breaks
        self.columns = dict(log.columns)
        self._derived: list[str] = []
        self._notes: list[str] = []
        self._t = log.columns["t"]
        self._found: Touchdown | None = None
        self._moved = False  # whether the ground is elsewhere than at 0
        self._uncertainty: dict[str, float] = {}
        self._worst_case: dict[str, float] = {}
        # Without a mission the ground is unknown, so a lone y can only be the height above it.
        self._height = "y" if "y" in log.columns or log.has_mission else "altitude"
        if "angle" in self.columns:
            angles = self.columns["angle"] = self.columns["angle"].copy()
            beyond = (angles <= -180.0) | (angles > 180.0)
            angles[beyond] = [wrap(angle) for angle in angles[beyond].tolist()]

    def up_to_touchdown(self) -> Completed:
        self.count_from_ground()
        self.add_positions()
        contact = self.find_contact()
        self.end_at(contact)
        self.turn_sideways()
        return self.finished(contact is not None)

    def whole_episode(self) -> Completed:
        """Complete a simulator's episode, which goes on after its touchdown."""
        outcome = outcome_of(self._log)
        row = touchdown_row(self._log, outcome)
        if row is not None and not self._log.has_mission:
            ground = self.columns["y"][-1 if outcome == "LANDED" else row]
            self._derive("altitude", self.columns["y"] - ground, "counts from where it came down")
        self.add_positions()
        made = self.finished(touched=False)
        if outcome in STATES:
            made.frames["state"][-1] = STATES.index(outcome)
        events = events_where(CONTACT, made.frames["frame"] == row, COLUMNS, made.frames)
        return made._replace(outcome=outcome, events=events)

    def count_from_ground(self) -> None:
        """Make a logged height count from the ground on which the craft comes down."""
        log = self._log
        if (name := _unanchored_height(log)) is None:
            return
        ground = find_ground(log, name)
        self._notes += [ground.note] if ground.note else []
        if ground.readings is not None:
            self.columns[name] = np.round(log.columns[name] - ground.readings, 9)
            self._log, self._moved = replace(log, columns=dict(self.columns)), True

    def add_positions(self) -> None:
        """Derive x and altitude, and also y if the log or the mission says where the ground is."""
        columns, log = self.columns, self._log
        if "x" not in columns:
            x = log.starts.get("x", self._mission.start.x if log.has_mission else 0.0)
            if "vx" in columns:
                self._derive("x", x + self._travel("vx"), f"derived from vx, from {number(x, 'm')}")
            else:
                self._derive("x", np.full(len(self._t), x), f"has no data, and stays at {x:g} m")
        if "vcross" in columns and "cross" not in columns:
            columns["cross"] = self._travel("vcross")
        for name in (*_POSITIONS, "cross"):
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
        """Find the contact: at the stated time, else by the altitude, else where the log says."""
        log, t, columns = self._log, self._t, self.columns
        if log.end is not None:
            return contact_at(t, log.end)._replace(stated=True)
        if log.logger and columns.get("landed", np.zeros(1)).all():
            self._notes.append("no touchdown, since the log says that the craft never took off")
            return None
        flagged = flagged_rows(log)
        search = TouchdownSearch(log, self._readings("altitude"), exact=self._is_exact())
        if self._touch is not None:
            self._notes.append("of several touches, one that breaks a limit is taken")
        if isinstance(self._touch, int):
            return contact_on_row(columns, self._touch)
        found = search.find(float(t[flagged[-1]]) if flagged else np.inf, self._moved, self._touch)
        self._notes += search.notes
        for touches in (search.descents, flagged):
            self.touches += touches[:_MOST_TOUCHES] if len(touches) > 1 else []
        if (
            flagged and self._touch is None
        ):  # the hardest of them, if it comes no later than the altitude's
            slopes = np.append(0.0, np.diff(columns[self._height]) / np.diff(t))
            row = min(flagged, key=lambda row: np.nan_to_num(slopes[row - 1 : row + 1]).min())
            if found is None or found.t > t[row - 1]:
                self._found = found and found._replace(estimate=None)
                return contact_on_row(columns, row)
        self._found = found
        if found is None:
            return None
        if "vy" in log.columns and not log.merged and (timed := self._timed_by_speed(found)):
            return timed
        contact = contact_at(t, found.t)
        if found.estimate and "vy" in log.columns and found.first_zero is not None:
            reach = max(found.estimate.t_uncertainty, t[contact.row] - t[contact.row - 1])
            if abs(found.first_zero - found.t) <= reach:
                found = found._replace(t=found.first_zero)
                contact = contact_at(t, found.t)
        if found.t != found.first_zero:
            return contact._replace(fitted=True)
        plain = contact_on_row(columns, contact.row)
        return plain if abs(plain.t - found.t) < 1e-9 else contact._replace(fitted=True)

    def _timed_by_speed(self, found: Touchdown) -> LoggedContact | None:
        """A logged speed times the impact better than a noisy altitude, and is 0 just after it."""
        t, vy, row, by_speed = self._t, self.columns["vy"], None, False
        if not (self._log.raw or self._is_exact()):
            row = logged_impact(t, vy, self.columns["altitude"], found.t)
        if not row and found.estimate and found.noise.stepped and found.first_zero is not None:
            row = end_of_sinking(t, vy, found.first_zero, 1.5 * found.noise.quantum)
            by_speed = bool(row)
        if not row and found.estimate:
            row = sudden_stop(t, vy, found.t, found.estimate.t_uncertainty)
        if not row:
            return None
        return LoggedContact(
            row, 1.0, float(t[row]), fitted=True, stops_dead=True, by_speed=by_speed
        )

    def end_at(self, contact: LoggedContact | None) -> None:
        """Add the speeds, and drop what follows the contact."""
        flying = len(self._t) if contact is None else max(2, contact.row)
        self._check_positions(flying)
        derived: dict[str, tuple[str, Derived]] = {}
        for speed, position in (("vx", "x"), ("vcross", "cross"), ("vy", self._height)):
            if speed in self.columns:
                self._use_logged(speed, contact, flying)
            elif speed == "vy" or position in self._log.columns:
                derived[speed] = position, self._speed_of(position, contact)
                self._derive(speed, derived[speed][1].values, f"derived from {position}")
        if contact is None:
            return
        logged = self._log.columns.keys()
        rivals = (
            "vy" in logged and logged & {"y", "altitude"} and not (contact.stated or self._log.raw)
        )
        slope = self._speed_of(self._height, contact) if rivals else None
        rate = self._mission.sim.rate
        whole_steps = self._log.has_mission and self._mission.sim.integrator == "semi-implicit"
        self.columns, notes = cut_at(self.columns, contact, 1.0 / rate if whole_steps else 0.0)
        self._notes += notes
        self._check_positions(len(self.columns["t"]))
        for speed, (position, found) in derived.items():
            self._settle(speed, position, found)
        if "vy" in logged and 1 < contact.row < len(self._t):
            self._allow_for_last_step(contact)
        if slope and not contact.by_speed:
            self._hold_against(slope, contact)
        if (left := len(self._t) - contact.row - (contact.share > 0.0)) > 0:
            self._notes.append(f"{counted(left, 'row')} after the touchdown left out")

    def turn_sideways(self) -> None:
        """Fold a second horizontal axis, and roll and pitch, into the side view."""
        seen = side_view(self.columns)
        self.columns |= seen
        self._derived = [n for n in dict.fromkeys([*self._derived, *seen]) if n != "vcross"]
        for sizes in (self._uncertainty, self._worst_case):
            if "vcross" in sizes:
                sizes["vx"] = round(hypot(sizes.get("vx", 0.0), sizes.pop("vcross")), 3)
        if "vx" in seen:
            self._notes.append("x is along the approach, and vx is the whole horizontal speed")
        if "angle" in seen:
            self._notes.append("angle is the whole tilt, from roll and pitch")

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
        crashed = touched and "crashed" in self._log.columns and self._log.columns["crashed"].any()
        frames["frame"], frames["state"] = np.arange(rows, dtype=np.int64), self._states(touched)
        if touched:
            verdict = judge(mission, frames, find_events(frames))
            self.reasons = tuple(verdict.reasons)
            outcome = (verdict if self._log.has_mission else for_unknown_craft(verdict)).outcome
            frames["state"][-1] = CRASHED if crashed else STATES.index(outcome)
            if crashed and outcome != "CRASHED":
                self._notes.append("the log says that it crashed, though it keeps the limits")
            elif told == LANDED and outcome != "LANDED":
                self._notes.append(f"the table says LANDED; the limits say {outcome}")
        sizes = self._uncertainty, self._worst_case
        said = "CRASHED" if crashed else None
        return Completed(mission, frames, self._derived, self._notes, *sizes, said)

    def _readings(self, position: str) -> Floats:
        """Return a position with NaN wherever the column that it comes from has no reading."""
        sources = (position,) if position in ("x", "cross") else (position, "altitude", "y")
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

    def _use_logged(self, speed: str, contact: LoggedContact | None, flying: int) -> None:
        estimate = self._found.estimate if self._found else None
        if self._log.merged:
            end = contact.t - (estimate.t_uncertainty if estimate else 0.0) if contact else np.inf
            self.columns[speed] = speeds_until(self._t, self.columns[speed], end)
        if estimate and speed == "vy":  # beside a noisy altitude, it is a measurement too
            rows = self._log.known(speed)
            rows = rows[rows < flying]
            if size := noise_of(self._t[rows], self.columns[speed][rows]).size:
                self._uncertainty[speed] = round(DEVIATIONS * size, 3)
                self._notes.append(
                    f"vy is logged with noise, to ± {number(self._uncertainty[speed], 'm/s')}"
                )

    def _allow_for_last_step(self, contact: LoggedContact) -> None:
        """A speed from the row before the contact went on changing for up to a step."""
        earlier, last, taken = self.columns["vy"][-3:].tolist()
        if taken == last and (change := round(abs(last - earlier), 3)) > 0.0:
            self._uncertainty["vy"] = max(self._uncertainty.get("vy", 0.0), change)
            if contact.by_speed:
                recent = self.columns["vy"][-5:-1]  # several steps, as each may be rounded
                self.columns["vy"][-1] = min(last + float(np.diff(recent).mean()), 0.0)

    def _hold_against(self, slope: Derived, contact: LoggedContact) -> None:
        """Overrule a logged vy that is softer than the height's fall, as a smoothed one is."""
        logged, t = float(self.columns["vy"][-1]), self._t
        last = float(slope.values[contact.row - 1])
        fall = (
            float(np.interp(contact.t, t, slope.values)) if slope.fitted is None else slope.fitted
        )
        doubt = abs(fall - last) if slope.uncertainty is None else slope.uncertainty
        allowed = max(doubt, slope.worst_case) + self._uncertainty.get("vy", 0.0)
        if fall - logged > max(allowed, -fall, _FAR_OFF):
            cause = (
                f"vy reads {number(logged, 'm/s')} at the touchdown, but the height changes by "
                f"{number(fall, 'm/s')}; --raw trusts vy"
            )
            raise Question(cause, self._log.where(), [{"map": {"vy": "none"}}])
        if logged - fall > max(allowed, -0.2 * fall, _SAME_SPEED):
            self.columns["vy"][-1] = fall
            self._uncertainty["vy"] = round(logged - fall, 3)
            warn(
                f"{self._log.where()}: vy reads {number(logged, 'm/s')} at the touchdown, but the "
                f"height falls at {number(-fall, 'm/s')}, and the harder counts. If vy is "
                "smoothed across the impact, add --map vy=none"
            )

    def _speed_of(self, position: str, contact: LoggedContact | None) -> Derived:
        found, falls = None, position not in ("x", "cross")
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
        # These find the header. `choose_columns` knows many more, and decides among them.
        "x": ("xposition", "positionx", "xpos", "posx", "downrange"),
        "y": ("yposition", "positiony", "ypos", "posy"),
        "vx": ("xvelocity", "velocityx", "xvel", "velx", "horizontalspeed", "horizontalvelocity"),
        "vy": ("yvelocity", "velocityy", "yvel", "vely", "verticalspeed", "verticalvelocity"),
        "altitude": ("alt", "height", "z", "hmsl"),
        "angle": ("tilt",),
        "fuel": ("propellant",),
    },
    positions=_POSITIONS,
    fitted=("seed", "sim", "start", "terrain", "craft.fuel_capacity"),
    complete=complete,
    witnesses=(
        Column("cross", "m"),  # the second horizontal axis
        Column("vcross", "m/s"),
        *(Column(name, "°", wraps=True) for name in ("roll", "pitch", "yaw")),
        Column("clearance", "m"),  # a range finder's
        *map(Column, ("left_leg", "right_leg", "reward")),
    ),
    choose_columns=choose_columns,
    screen=screen,
    relaunches=relaunches,
    derive_controls=derive_controls,
)
