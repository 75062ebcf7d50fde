"""Engine protocol 1: one process for each flight, with controls that are fixed beforehand."""

import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from math import hypot, isfinite
from typing import Any

import numpy as np

from lander_cli.backends.engines.program import STDERR_KEPT, Program, last_words
from lander_cli.backends.runner import (
    driver_for,
    fork,
    recording_end,
    recording_origin,
    require_replayable,
)
from lander_cli.controls.driver import CueDriver, recording_driver
from lander_cli.controls.pilot import Pilot
from lander_cli.errors import quoted, warn
from lander_cli.flight.engine_verdict import AIRBORNE, with_engine_verdict
from lander_cli.flight.header import Origin
from lander_cli.flight.model import Flight
from lander_cli.flight.signals import carry_signals
from lander_cli.missions.loader import portable
from lander_cli.model.schema import Column, Frames, last_row, speeds
from lander_cli.model.settings import Mission, setting
from lander_cli.model.verdict import Verdict
from lander_cli.physics import kind_for
from lander_cli.physics.cues import Cues, are_conditional
from lander_cli.physics.kind import Kind
from lander_cli.workers import children

PROTOCOL = 1
_LONGEST_LINE = 65_536
_MOST_KEYS, _KEYS_NAMED = 1000, 8
_HELP = "Print one JSON object a frame on stdout, and anything else on stderr."


class Protocol1(Program):
    def simulate(self, mission: Mission, pilot: Pilot | None = None) -> Flight:
        controls, origin = planned_controls(mission, pilot)
        return self._flight(portable(mission), controls, mission.sim.last_frame, origin)

    def simulate_recording(self, flight: Flight, mission: Mission) -> Flight:
        require_replayable(flight)
        until = recording_end(flight, mission)
        cues = recording_driver(kind_for(mission), mission.sim, flight.arrays).cues
        controls = _each_frame(kind_for(mission), cues, until)
        replayed = self._flight(mission, controls, until, recording_origin(flight, mission))
        return carry_signals(flight, replayed)

    def fork(self, flight: Flight, mission: Mission, pilot: Pilot | None, at: float) -> Flight:
        planned = fork(flight, mission, pilot, at)
        controls = {name: planned.arrays[name][:-1] for name in planned.controls}
        forked = self._flight(planned.mission, controls, mission.sim.last_frame, planned.origin)
        return carry_signals(flight, forked, at)

    def _flight(self, mission: Mission, controls: Frames, until: int, origin: Origin) -> Flight:
        kind = kind_for(mission)
        request = {
            "protocol": PROTOCOL,
            "mission": mission.model_dump(),
            "last_frame": until,
            "controls": {name: values.tolist() for name, values in controls.items()},
        }
        columns = kind.columns_for(mission)
        asked = [c for c in columns if c.name != "frame" and c.name not in controls]
        keys: dict[str, None] = {}
        with closing(self._answer(request)) as lines:
            frames = self._frames(lines, asked, until, keys)
        count = len(frames["t"])
        for column in asked:
            endings = [code for code, label in enumerate(column.labels) if label in kind.outcomes]
            if len(early := np.flatnonzero(np.isin(frames[column.name][:-1], endings))):
                raise self.error(f"went on after contact at frame {early[0]}", "Stop at that row.")
        frames["frame"] = np.arange(count)
        frames |= control_columns(controls, count)

        verdict = kind.judge(mission, frames)
        if verdict.outcome == "STOPPED" and count <= until:
            raise self.error(
                f"stopped at frame {count - 1}, before the flight was over",
                "Go on until contact, the edge of the terrain, or last_frame.",
            )
        said = next(c for c in asked if c.labels).plain(frames["state"][-1])
        origin = replace(
            origin,
            engine=True,
            protocol=PROTOCOL,
            engine_outcome=said if said in kind.outcomes else None,
            engine_reason=AIRBORNE if said in kind.outcomes and _in_air(mission, frames) else None,
        )
        verdict = with_engine_verdict(verdict, origin)
        notes = tuple(_remarks(origin, verdict, [key for key in keys if key not in frames]))
        for note in notes:
            warn(f"{mission.name}: {note}")
        for column in asked:  # the engine reports contact, and the mission's limits judge it
            if verdict.outcome in column.labels:
                frames[column.name][-1] = column.labels.index(verdict.outcome)
        ordered = {c.name: frames[c.name].astype(c.dtype) for c in columns}
        return Flight(mission, ordered, verdict, replace(origin, notes=notes or None))

    def _frames(
        self, lines: Iterable[bytes], asked: list[Column], until: int, keys: dict[str, None]
    ) -> dict[str, Any]:
        """Parse the rows, and add the keys that they hold to `keys`."""
        rows: list[list[float]] = []
        for number, line in enumerate(lines, 1):
            if line.strip():
                if len(rows) > until:
                    raise self.error(f"went on past frame {until}", "Stop at last_frame.")
                rows.append(self._row(line, number, asked, keys))
        if len(rows) < 2:
            raise self.error("printed no frames after the start", _HELP)
        frames = dict(zip((column.name for column in asked), np.array(rows).T, strict=True))
        if frames["t"][0] != 0.0 or (frames["t"][1:] < frames["t"][:-1]).any():
            raise self.error("gave times that do not count up from 0", "Print frame 0 first.")
        return frames

    def _row(
        self, line: bytes, number: int, asked: list[Column], keys: dict[str, None]
    ) -> list[float]:
        try:
            row = json.loads(line, parse_int=float)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            text = quoted(line.decode(errors="replace").strip())
            raise self.error(f"line {number} is {text}, not a JSON object", _HELP)
        if row.get("protocol") == 2:
            raise self.error("speaks protocol 2", "Add --engine-protocol 2.")
        if len(keys) < _MOST_KEYS:
            keys |= dict.fromkeys(row)
        values = []
        for column in asked:
            value = row.get(column.name)
            if value in column.labels:
                value = float(column.labels.index(value))
            elif column.labels or type(value) is not float or not isfinite(value):
                found = (
                    f"{column.name} = {quoted(value)}"
                    if column.name in row
                    else f"no {column.name}"
                )
                wanted = (
                    f"one of {', '.join(column.labels)}" if column.labels else "a finite number"
                )
                raise self.error(f"line {number} has {found}", f"Give {wanted}.")
            values.append(value)
        return values

    def _answer(self, request: dict[str, Any]) -> Generator[bytes, None, None]:
        """Run the engine and yield its lines.

        Its stdin and stderr are files, so no pipe can fill up.
        """
        late = threading.Event()
        try:
            with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
                stdin.write(json.dumps(request).encode() + b"\n")
                stdin.seek(0)
                with children.start(
                    self.words(), stdin=stdin, stdout=subprocess.PIPE, stderr=stderr
                ) as process:
                    assert process.stdout is not None
                    timer = threading.Timer(self.timeout, _give_up, (process, late))
                    timer.start()
                    try:
                        while (
                            line := process.stdout.readline(_LONGEST_LINE)
                        ) and not late.is_set():
                            yield line
                        status = process.wait()
                    finally:
                        timer.cancel()
                        children.kill(process)
                if late.is_set():
                    cause = f"did not finish within {self.timeout:g} s"
                    raise self.error(cause, "Fix the engine, or raise --engine-timeout.")
                if status:
                    stderr.seek(max(stderr.seek(0, os.SEEK_END) - STDERR_KEPT, 0))
                    raise self.error(f"exited with status {status}", last_words(stderr.read()))
        except OSError as error:
            raise self.error(f"cannot be run ({error.strerror})", "Check the command.") from None


def _in_air(mission: Mission, frames: Frames) -> bool:
    """Whether the last row is too high for any part of the craft to be on the ground.

    A game may test for contact loosely, so this allows a metre and one frame's travel.
    """
    if "altitude" not in frames:
        return False
    row, size = (
        last_row(frames),
        (setting(mission, f"craft.{side}") for side in ("width", "height")),
    )
    return bool(row["altitude"] > hypot(*size) + 1.0 + speeds(row) / mission.sim.rate)


def _remarks(origin: Origin, verdict: Verdict, dropped: list[str]) -> Iterator[str]:
    if origin.engine_reason == AIRBORNE:
        yield "the engine ended the flight well above the ground, which counts as a crash"
    elif origin.engine_outcome not in (None, verdict.outcome):
        yield (
            f"the engine says {origin.engine_outcome}, but the mission's limits say "
            f"{verdict.outcome}, and they decide"
        )
    if dropped:
        names = ", ".join(map(quoted, dropped[:_KEYS_NAMED])) + ", ..." * (
            len(dropped) > _KEYS_NAMED
        )
        yield f"dropped and not compared, because protocol 1 has no such column: {names}"


def planned_controls(mission: Mission, pilot: Pilot | None = None) -> tuple[Frames, Origin]:
    """Return each frame's controls.

    Those that react to the state are worked out on our own physics.
    """
    kind, until = kind_for(mission), mission.sim.last_frame
    driver, origin = driver_for(mission, pilot)
    if isinstance(driver, CueDriver) and not are_conditional(driver.cues):
        helpers = [index for index, control in enumerate(kind.controls) if control.steers]
        if np.isnan(driver.cues.values[:, helpers]).all():
            return _each_frame(kind, driver.cues, until), origin
    simulation = kind.start(mission)
    driver.drive(simulation, until)
    frames = simulation.frames()
    return {name: frames[name][:-1] for name in kind.stored_controls}, origin


def table_controls(mission: Mission) -> Frames:
    """Return each frame's controls from the mission's inputs; NaN where `attitude` decides."""
    kind, (driver, _) = kind_for(mission), driver_for(mission, None)
    assert isinstance(driver, CueDriver)
    values = driver.cues.values.copy()
    for index, control in enumerate(kind.controls):
        if control.steers:
            steered = [other.name for other in kind.controls].index(control.steers)
            values[~np.isnan(values[:, index]), steered] = np.nan
    return _each_frame(kind, driver.cues._replace(values=values), mission.sim.last_frame)


def control_columns(controls: Frames, rows: int) -> Frames:
    """Return the control columns of a flight with this many rows. The last row is a repeat."""
    frame = np.minimum(np.arange(rows), rows - 2)
    return {name: values[np.minimum(frame, len(values) - 1)] for name, values in controls.items()}


def _each_frame(kind: Kind[Any], cues: Cues, until: int) -> Frames:
    count = min(int(cues.frames.max(initial=0)) + 1, until)
    fired = np.searchsorted(cues.frames, np.arange(count), side="right")
    return {
        control.name: np.concatenate(([0.0], cues.values[:, index]))[fired]
        for index, control in enumerate(kind.controls)
        if control.steers is None
    }


def _give_up(process: "subprocess.Popen[bytes]", late: threading.Event) -> None:
    late.set()
    children.kill(process)
