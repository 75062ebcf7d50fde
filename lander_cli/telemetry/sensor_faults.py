"""The signs that a sensor or its link failed at the touchdown. Each is a question."""

import numpy as np

from lander_cli.model.schema import Frames
from lander_cli.tables.options import Answer, Question
from lander_cli.telemetry.bounds import GRAVITY, SPARE
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.stops import HARD
from lander_cli.text import number

_LEAP, _FAR_LEAP = 2.0, 25.0  # times any other step of the descent
_LEAST = 1.0  # m, of such a leap
_NO_FALL = 100.0  # m/s², that no fall reaches
_GAP = 2.0  # seconds
_RECENT, _FEWEST_ROWS = 30, 5


def check_gap(log: Log, name: str, touchdown: float) -> None:
    """Ask about a touchdown within a hole in the log, where anything may have happened."""
    rows = log.known(name)
    t = log.columns["t"][rows]
    end = int(np.clip(t.searchsorted(touchdown), 1, len(t) - 1))
    if (gap := t[end] - t[end - 1]) > max(_GAP, 5.0 * np.median(np.diff(t))):
        moment = log.moment(int(rows[end - 1]))
        cause = f"the craft comes down within a gap of {number(float(gap), 's')} after {moment}"
        answers = [{option: moment} for option in ("touchdown_at", "end")]
        raise Question(cause, log.where(int(rows[end])), answers=answers)


def check_last_step(log: Log, name: str, touchdown: float, speed: float, swings: bool) -> None:
    """Ask about a touchdown that is one leap of the height, as when a sensor fails to 0."""
    rows = log.known(name)
    rows = rows[np.diff(log.columns[name][rows], prepend=np.nan) != 0.0]
    t, heights = log.columns["t"][rows], log.columns[name][rows]
    end = int(t.searchsorted(touchdown))
    near = slice(max(end - _RECENT, 0), end + _FEWEST_ROWS)
    rows, t, heights = rows[near], t[near], heights[near]
    falls, steps = -np.diff(heights), np.diff(t)
    if len(falls) < 4 or (leap := int(falls.argmax())) < max(len(falls) - 3 * _FEWEST_ROWS, 2):
        return
    fall, step = float(falls[leap]), float(steps[leap])
    usual = np.delete(falls * np.maximum(step / steps, 1.0), leap).max()
    pace = speed if swings else max(heights[0] - heights[leap], 0.0) / (t[leap] - t[0])
    # A barometer's error may vanish on impact, which does no harm unless the speed comes from it.
    harms = speed * step > _LEAP * usual or fall > max(usual + _GAP * pace, 2.0 * _LEAP * usual)
    least = (_LEAP if harms else _FAR_LEAP) * usual
    if fall > max(least, usual + SPARE * GRAVITY * step**2, _LEAST):
        row = int(rows[leap])
        cause = (
            f"{name} leaps down by {number(round(fall, 3), 'm')} in one row, as no "
            "craft can, so its sensor may have failed; --raw trusts it"
        )
        answer = {"end": log.moment(row)}
        raise Question(cause, log.where(int(rows[leap + 1])), answers=[answer])


def check_gain(log: Log, frames: Frames, unsure: float) -> None:
    """Ask about a speed that no fall from the top of the flight could reach."""
    top, speed = int(frames["y"].argmax()), -float(frames["vy"][-1]) - unsure
    drop = float(frames["y"][top] - frames["y"][-1])
    if top >= _FEWEST_ROWS and speed > np.sqrt(2.0 * _NO_FALL * drop) + HARD:
        cause = (
            f"the craft would reach {speed:.0f} m/s in a fall of {number(round(drop, 2), 'm')}, "
            "so its sensor may have failed; --raw trusts it"
        )
        raise Question(cause, log.where(top), answers=[{"end": log.moment(top)}])


def check_snap(log: Log, name: str, touchdown: float) -> None:
    """Ask about a steady descent whose last step is far longer, and ends at exactly 0."""
    rows = log.known(name)
    t, heights = log.columns["t"][rows], log.columns[name][rows]
    end = int(t.searchsorted(touchdown - 1e-6))
    if log.has_stated_ground or not _FEWEST_ROWS < end < len(t) or heights[end]:
        return
    near = slice(end - _FEWEST_ROWS, end + 1)
    *before, last = -np.diff(heights[near]) / np.diff(t[near]) * (t[end] - t[end - 1])
    if min(before) > 0.0 and last - max(before) > max(1.5 * max(before), 5.0 * np.ptp(before), 0.3):
        cause = (
            f"{name} drops to 0 from {number(float(last), 'm')} in one row, as when a program "
            "snaps the craft to the ground"
        )
        answers: list[Answer] = [{"touchdown_at": log.moment(int(rows[end]))}]
        answers.append({"offset": {log.source.key(name): 0}})
        raise Question(cause, log.where(int(rows[end])), answers=answers)
