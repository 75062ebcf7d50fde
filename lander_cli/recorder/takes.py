"""From a game's frames to stored flights, each of which is then replayed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import isclose
from pathlib import Path
from typing import Any

from lander_cli.analysis.causes.lawfulness import Lawfulness, lawfulness_of
from lander_cli.backends.games.attempt import Attempt
from lander_cli.backends.games.game import Game
from lander_cli.backends.games.program import GameProgram
from lander_cli.backends.games.tape import MAX_FRAMES, Tape, is_press
from lander_cli.comparison.flights import compare_flights
from lander_cli.errors import LanderError, warn
from lander_cli.files import as_text, check_writable, reserved_path, unused_path
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import Played
from lander_cli.flight.tolerance import Tolerance
from lander_cli.missions.loader import Recipe, portable
from lander_cli.missions.overrides import Overrides
from lander_cli.model.settings import Mission
from lander_cli.reports.phrases import some_of

OnSaved = Callable[[Flight, Path], None]
_BLANK = {"engine_protocol": 2, "terrain": {"points": [[0, 0], [1, 0]]}}
_OWN_KEYS = ("sim", "terrain", "seed")  # a mission file beside the flight leaves these as they are
_BRIEF = 1000  # ms; a key that began an attempt so short may have been on the way to leaving


@dataclass(frozen=True)
class Recorded:
    """One attempt.

    Attributes:
        path: Where it is stored.
        flight: What was played.
        repeats: Whether the game played it alike again; None if it could not be replayed.
        detail: Why not.
        law: Whether a law `fits` it, with its `terms`; and if not, what is `missing`.
    """

    path: Path
    flight: Flight
    repeats: bool | None
    detail: str = ""

    @cached_property
    def law(self) -> Lawfulness:
        return lawfulness_of(self.flight)


class Take:
    """One run of a game: a page that was loaded, or a process. It may hold many attempts."""

    def __init__(self, program: GameProgram, setup: dict[str, Any], shelf: "Shelf") -> None:
        self._program, self._shelf = program, shelf
        self._tape, self.attempt = Tape(program.host, setup, earlier=0), Attempt(program)

    def add(self, report: dict[str, Any]) -> None:
        tape = self._tape
        if len(tape.frames) == MAX_FRAMES:
            cause = f"is over the limit of {MAX_FRAMES:,} frames in a recording"
            raise self._program.error(cause, "Start it again.")
        if "saved" in report:  # which earlier attempts share, since they started from it too
            tape.setup.setdefault("saved", {}).update(report["saved"])
        self.attempt.take(len(tape.frames), report)
        tape.frames.append((report["time"], report.get("events", [])))
        if self.attempt.ended:
            attempt, played = self.attempt, replace(tape, frames=list(tape.frames))
            tape.first, self.attempt = len(tape.frames), Attempt(self._program, len(tape.frames))
            tape.earlier = (tape.earlier or 0) + 1
            self._shelf.add(attempt, played)

    def end(self) -> None:
        """Store an attempt that was broken off, unless the player had no part in it."""
        if frames := self.attempt.frames:
            tape = self._tape
            is_brief = tape.frames[frames[-1]][0] - tape.frames[frames[0]][0] < _BRIEF
            since = frames[0] + 1 if is_brief else tape.first
            events = (event for _, events in tape.frames[since:] for event in events)
            if not tape.first or any(map(is_press, events)):
                self._shelf.add(self.attempt, tape)


class Shelf:
    """Each attempt is stored at once, and replayed when the playing is over."""

    def __init__(
        self, game: Game, output: Path, changes: Overrides, on_saved: OnSaved | None
    ) -> None:
        check_writable(unused_path(output))
        self._game, self._output, self._on_saved = game, output, on_saved
        self.mission = portable(Recipe.of(_BLANK).changed(changes).build({}, ""))
        self._expected = "expect" in changes.given_keys()
        self._stored: list[tuple[Path, Flight, Tape]] = []

    @property
    def count(self) -> int:
        return len(self._stored)

    def add(self, attempt: Attempt, tape: Tape) -> None:
        if attempt.ended:
            tape = replace(tape, frames=tape.frames[: attempt.frames[-1] + 1]).with_tail()
        with reserved_path(self._output) as path:
            name = as_text(self._game.program.file.name)
            origin = Played(name, tape.packed(), own_keys=_OWN_KEYS)
            flight = attempt.flight(self._mission_for(path, tape), origin)
            if not self._expected:
                flight = replace(
                    flight, mission=flight.mission.model_copy(update={"expect": flight.outcome})
                )
            flight.save(path)
        self._stored.append((path, flight, tape))
        if self._on_saved:
            self._on_saved(flight, path)

    def checked(self) -> list[Recorded]:
        return [self._check(*stored) for stored in self._stored]

    def _check(self, path: Path, flight: Flight, tape: Tape) -> Recorded:
        assert isinstance(flight.origin, Played)
        # A later attempt may have added saved data to the tape's setup.
        origin = replace(flight.origin, tape=tape.packed())
        try:
            self._game.require_host(tape)
        except LanderError as error:
            (flight := replace(flight, origin=origin)).save(path, force=True)
            return Recorded(path, flight, None, str(error))
        try:
            attempt = self._game.play(tape, beyond=True)
            again = attempt.flight(flight.mission, origin)
            doubt = _doubt(flight, again, attempt)
            for address in (each for each in attempt.outside if each.startswith("the network (")):
                warn(
                    f"{self._game.program.name} was kept from {address}; copy that into its folder"
                )
        except LanderError as error:
            doubt = f"its replay failed: {error.cause}. {error.remedy}".rstrip(". ")
        flight = replace(flight, origin=replace(origin, doubt=doubt)) if doubt else again
        flight.save(path, force=True)
        return Recorded(path, flight, not doubt, doubt or "")

    def _mission_for(self, path: Path, tape: Tape) -> Mission:
        return tape.fitted(self.mission).model_copy(update={"name": as_text(path.stem)[:200]})


def _doubt(played: Flight, again: Flight, attempt: Attempt) -> str | None:
    """Say from where and why a replay differs, if it does."""
    comparison = compare_flights("", played, again, Tolerance())
    if comparison.passed:
        return None
    place, tiny = "in its events or its outcome", False
    if first := comparison.first_divergence:
        values = first.expected, first.actual
        place = f"from frame {first.frame}, in {first.column} ({values[0]} -> {values[1]})"
        numbers = [value for value in values if isinstance(value, int | float)]
        tiny = len(numbers) == 2 and isclose(*numbers, rel_tol=1e-11, abs_tol=1e-13)
    why = "it takes something from outside that is not captured"
    if attempt.outside:
        why = f"it uses what is not captured: {', '.join(attempt.outside)}"
    if attempt.unlike:
        arithmetic = (
            "the browser that was played in does its arithmetic otherwise than this Chromium "
            f"(Math.{some_of(attempt.unlike, 4)})"
        )
        # A last digit can grow before the state shows it.
        why = arithmetic if tiny else f"either {arithmetic}, or {why}"
    return f"its replay differs {place}, since {why}"
