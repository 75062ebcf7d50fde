"""One attempt at a game: from its host's reports on each frame, to a flight."""

from collections import Counter
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np
from pydantic_core import from_json

from lander_cli.backends.engines.greeting import PROTOCOL, Greeting
from lander_cli.backends.engines.program import EngineError
from lander_cli.backends.engines.rows import EngineRows
from lander_cli.backends.games.pace import Pace
from lander_cli.backends.games.program import GameProgram, NeverBegan
from lander_cli.backends.games.tape import packed
from lander_cli.errors import quoted
from lander_cli.flight.cells import cell_text, is_number
from lander_cli.flight.engine_verdict import engine_verdict
from lander_cli.flight.model import Flight, with_rules
from lander_cli.flight.origin import PLAYED_COLUMNS, SAVED, EngineRun, Played
from lander_cli.model.schema import Column
from lander_cli.model.settings import Mission
from lander_cli.physics import kind_named

DRAWS = "random_draws"  # the column that counts them
_GREETING = Greeting((Column("t", "s"), Column("x"), Column("y")), ())
# A state's own keys of these names get a prefix.
_OURS = ("t", "terrain", DRAWS, *PLAYED_COLUMNS)
_PATIENCE = 600  # frames in which a game has to define its state function


class Attempt:
    """Its rows run from the first frame with a craft and no outcome, to the next outcome.

    Attributes:
        frames: The frame of the tape that each row is of.
        outside: What the game has used that is not captured.
        unlike: The functions of `Math` that give other results than where it was played.
        left_at: The frame in which the game ended itself or began the next attempt, if it has.
        cleared_at: The first frame after the outcome that has no craft, as in a menu.
    """

    def __init__(self, program: GameProgram, first: int = 0, outcomes_due: float = 1) -> None:
        """Until there have been `outcomes_due`, a craft from before `first` is an earlier one."""
        self._program, self._first, self._outcomes_due = program, first, outcomes_due
        self._begin()
        # Before `first`: whether a craft is under way, and the frame of the last outcome.
        self._under_way, self._last_outcome = False, -inf
        self._is_late = False  # whether the attempt before has ended after `first`
        self._last: dict[str, Any] = {}
        self._watched, self._unloaded, self._gone = False, "", ""
        self.outside: list[str] = []
        self.unlike: list[str] = []
        self.left_at: int | None = None
        self.cleared_at: int | None = None

    def _begin(self) -> None:
        self._rows = EngineRows(self._program, _GREETING, kind_named("lander").outcomes)
        self._start, self._draws, self._sites, self._pace = 0.0, 0, Counter[str](), Pace()
        self._row_sites: list[dict[str, int]] = []
        self.frames: list[int] = []

    @property
    def ended(self) -> bool:
        return self._rows.outcome is not None

    def take(self, frame: int, report: dict[str, Any]) -> None:
        """Raises EngineError if the game failed in this frame, or its state is no row."""
        state = report.get("state")
        if self.left_at is None and ("left" in report or (self.ended and _is_under_way(state))):
            self.left_at = frame
        if self.ended and state is None and self.cleared_at is None:
            self.cleared_at = frame
        if self.ended and (self.left_at not in (None, frame) or "error" not in report):
            return  # until the next attempt, a fault after the outcome still counts
        self.outside += report.get("outside", ())
        self.unlike += report.get("unlike", ())
        self._unloaded = self._unloaded or report.get("unloaded", "")
        self._gone = self._gone or report.get("gone", "")
        if error := report.get("error"):
            remedy = "Correct that, or have the game catch it."
            if blocked := [each for each in self.outside if each.startswith("the network")]:
                remedy = (
                    f"It asked for {blocked[0]}, which is closed to it. Copy that into its folder."
                )
            elif error.startswith("its state"):
                remedy = (
                    "Return numbers, text and lists of plain objects; or nothing, with no craft."
                )
            cause = error if error.startswith("its state") else f"threw {error}"
            raise self._program.error(f"{self._when(frame)}, {cause}", remedy)
        self._last = report
        self._watched |= "state" in report and not (report.get("unwatched") or report.get("left"))
        if frame >= self._first + _PATIENCE and not self._watched:
            raise self.why_empty()
        if self._is_of_earlier_attempt(frame, state):
            return
        self._draws += report.get("draws", 0)
        self._sites.update(report.get("sites") or ())
        if state is None:
            self._pace.take(report, None)
            return
        if not (type(state) is dict and is_number(state.get("x")) and is_number(state.get("y"))):
            cause = f"reported {quoted(state)}, which lacks the numbers x and y"
            raise self._program.error(
                f"{self._when(frame)}, {cause}", "Return both; or nothing, while there is no craft."
            )
        if not self.frames:
            if state.get("outcome"):  # of the attempt before
                return
            self._start = report["time"]
        row = {f"game.{key}" if key in _OURS else key: value for key, value in state.items()}
        row |= {"t": round(report["time"] - self._start, 3) / 1000, DRAWS: self._draws}
        if state.get("outcome") and report.get("saves"):  # the next session's tape would hide it
            row[SAVED] = cell_text(dict(sorted(report["saves"].items())))
        self._rows.take(b"", row)
        self._pace.take(report, state)
        self.frames.append(frame)
        self._row_sites.append(dict(self._sites))
        self._draws, self._sites = 0, Counter()

    def _when(self, frame: int) -> str:
        """A flight's frames count from its first craft, and the tape's from the game's start."""
        if self.ended:
            return "after its outcome"
        return f"at frame {len(self.frames)}" if self.frames or not frame else "before this attempt"

    def _is_of_earlier_attempt(self, frame: int, state: Any) -> bool:
        """When it was played, the attempt before ended just before `first`. A change may move that.

        A craft that is still under way there is an earlier attempt's while an outcome is due.
        Otherwise the outcome nearest to that frame is taken for the end of the one before.
        """
        ends = self._under_way and type(state) is dict and not _is_under_way(state)
        if frame < self._first:
            self._under_way = _is_under_way(state) or (self._under_way and not ends)
            self._last_outcome = frame if ends else self._last_outcome
            self._outcomes_due -= ends
            return True
        is_earlier = self._under_way and self._outcomes_due > 0
        if ends and (is_earlier or frame - self._first < self._first - self._last_outcome):
            self._begin()
            self._under_way, self._is_late = False, True
            return True
        return is_earlier

    def why_empty(self, began_before: bool = False) -> EngineError:
        if self._is_late or self._under_way:
            how = "now ends later" if self._is_late else "has not ended"
            return self._never_began(f", since an earlier one {how}", "If that is meant")
        if self._unloaded:
            cause = f"could not load {quoted(self._unloaded)}, or a module that it imports"
            return self._program.error(cause, "Check their names, and that they are in its folder.")
        if not self._watched:
            return self._program.error("has no state function", self._program.how_to_report)
        missing = f" ({self._last['missing']})" if "missing" in self._last else ""
        if self._first or (began_before and not missing):
            gone = f", and {quoted(self._gone)}, which got one, is gone" * bool(self._gone)
            cause = ": its recorded inputs no longer start the game"
            cause += " again" * bool(self._first) + gone
            look = "Look at the key or the button that does, and at when it works."
            return self._never_began(cause, f"{look} If the change is meant")
        remedy = (
            "Its state function must return x and y, and no outcome, once the game is under way."
        )
        return self._program.error(f"never reported a craft{missing}", remedy)

    def _never_began(self, why: str, condition: str) -> NeverBegan:
        remedy = f"{condition}, delete this flight and record another."
        return NeverBegan(f"never began this attempt{why}", self._program.name, remedy)

    def flight(self, mission: Mission, origin: Played) -> Flight:
        rows = self._rows
        t, x, y = np.array(rows.values, np.float64).T.copy()
        declared = {"frame": np.arange(len(t)), "t": t, "x": x, "y": y}
        columns, frames, entities = rows.record(_GREETING.columns, declared, self._pace.columns())
        said, events = EngineRun(PROTOCOL, rows.outcome, rows.reason), tuple(rows.events)
        verdict = engine_verdict(mission, said, columns, frames, events)
        draws = packed(self._row_sites) if any(self._row_sites) else ""
        origin = replace(origin, engine=said, draws=draws, start=self._start)
        return with_rules(Flight(mission, frames, verdict, origin, columns, events, entities))


def _is_under_way(state: Any) -> bool:
    return type(state) is dict and not state.get("outcome")


def report_in(line: bytes, program: GameProgram) -> dict[str, Any]:
    try:
        return dict(from_json(line))
    except (ValueError, TypeError) as error:
        remedy = "Return numbers, whole text and lists of plain objects."
        raise program.error(f"reported a state that cannot be read ({error})", remedy) from None
