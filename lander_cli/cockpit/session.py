"""One attempt after another: what each message and each passing moment does. No network here."""

from dataclasses import replace
from enum import StrEnum
from itertools import zip_longest
from typing import Any

from lander_cli.cockpit import messages
from lander_cli.cockpit.attempt import Attempt
from lander_cli.cockpit.logbook import Logbook
from lander_cli.cockpit.screen import Screen
from lander_cli.cockpit.tuning import Tuning
from lander_cli.controls.keyboard import POINTER, key_named, variant_of
from lander_cli.errors import LanderError
from lander_cli.files import display_path
from lander_cli.flight.model import Flight
from lander_cli.simulate.protocol2 import Protocol2
from lander_cli.video.options import OUTRO
from lander_cli.video.overlay.card import card_rows
from lander_cli.video.painters import Look, Moment
from lander_cli.video.timeline import card_opacity

LONGEST_TICK = 0.1  # seconds; the rest of a stall is dropped
SLOW = 1 / 3
_NARROW_SIZE, _NARROW_MARKS = (690, 750), 1.7


class Phase(StrEnum):
    READY = "ready"
    FLYING = "flying"
    PAUSED = "paused"
    ENDED = "ended"


class Session:
    def __init__(
        self,
        tuning: Tuning,
        logbook: Logbook,
        look: Look,
        fits_page: bool,
        engine: Protocol2 | None = None,
    ) -> None:
        """With `fits_page`, a narrow page gets a taller picture with larger text."""
        self._tuning, self._logbook, self._look = tuning, logbook, look
        self._looks = (
            look,
            replace(look, size=_NARROW_SIZE, marks=_NARROW_MARKS) if fits_page else look,
        )
        self._results: list[dict[str, Any]] = []
        self._paths: list[str] = []  # of those that have been saved
        self._engine = engine
        self.attempt = Attempt(tuning.mission, engine)
        self._screen = Screen(self.attempt.lately(), look)
        self.restart()

    def restart(self) -> None:
        """Discard the attempt under way and start a new one. The tuning is kept."""
        retuned = self.attempt.mission is not self._tuning.mission
        self.attempt = Attempt(self._tuning.mission, self._engine)
        self._flight: Flight | None = None
        self.phase, self._speed, self._notice = Phase.READY, 1.0, ""
        self._clock, self._stale = 0.0, True
        if retuned:
            self._screen = Screen(self.attempt.lately(), self._look)

    def leave(self) -> bool:
        """Save the attempt in progress, and wait for the next. Returns whether all are saved."""
        failure = ""
        try:
            if self.phase in (Phase.FLYING, Phase.PAUSED) and self.attempt.frame:
                self._conclude()
            self._logbook.save()
        except LanderError as error:  # the logbook keeps it
            failure = str(error)
        self.restart()
        self._notice = failure
        return not failure

    def handle(self, message: messages.Message) -> None:
        self._notice = "" if isinstance(message, messages.Tune) else self._notice
        try:
            if isinstance(message, messages.Key):
                self._key(
                    key_named(code := message.code), message.type == "keydown", variant_of(code)
                )
            elif isinstance(message, messages.Pointer):
                self._point(message.place)
            elif isinstance(message, messages.Tune):
                self._tune(message.key, message.value)
            elif isinstance(message, messages.View):
                self._take_look(self._looks[message.narrow])
            else:
                self._obey(message.type)
        except LanderError as error:
            self._notice = str(error)

    def tick(self, seconds: float) -> bytes | None:
        """Let this much of the wall clock pass. Returns a new picture, if it would differ."""
        seconds, attempt = min(seconds, LONGEST_TICK), self.attempt
        settling = self._flight is not None and attempt.clock < self._flight.duration + OUTRO
        if self.phase is Phase.FLYING or settling:
            self._clock, self._stale = self._clock + seconds, True
            try:
                attempt.advance(seconds * self._speed)
                if attempt.ended and self.phase is Phase.FLYING:
                    self._conclude()
            except LanderError as error:
                if self._flight is None:  # the simulation itself has failed
                    self.restart()
                self._notice = str(error)
        if not self._stale:
            return None
        self._stale = False
        return self._picture()

    def layout(self) -> dict[str, Any]:
        """Return the data from which the page builds its controls."""
        mission, attempt = self._tuning.mission, self.attempt
        keys = {"keys": attempt.bindings, "pointer": attempt.kind.pointer is not None}
        return {"type": "layout", "name": mission.name, "kind": mission.kind} | keys

    def status(self) -> dict[str, Any]:
        self._paths += map(display_path, self._logbook.saved[len(self._paths) :])
        attempts = [
            result | {"path": path} for result, path in zip_longest(self._results, self._paths)
        ]
        return {
            "type": "status",
            "phase": self.phase,
            "slow": self._speed == SLOW,
            "notice": self._notice,
            "sliders": self._tuning.sliders(),
            "attempts": attempts,
        }

    def _picture(self) -> bytes:
        t, after = self.attempt.clock, 0.0
        if self._flight is not None and t > self._flight.duration:
            t, after = self._flight.duration, min(t - self._flight.duration, OUTRO)
        moment = Moment(t, after, card_opacity(after, OUTRO), self._clock, self._speed)
        flight = self.attempt.lately() if self._flight is None else self._flight
        return self._screen.picture(flight, moment)

    def _conclude(self) -> None:
        flight = self._flight = self.attempt.flight()
        self.phase = Phase.ENDED
        limits = [row._asdict() for row in card_rows(flight)]
        verdict = {"outcome": flight.outcome, "passed": flight.passed, "limits": limits}
        self._results.append(verdict | {"duration": flight.duration})
        self._logbook.save(flight)

    def _obey(self, order: str) -> None:
        if order in ("pause", "blur"):
            self.attempt.release_all()
        if order == "pause" and self.phase is Phase.FLYING:
            self.phase = Phase.PAUSED
        elif order == "start" and self.phase in (Phase.READY, Phase.PAUSED):
            self.phase = Phase.FLYING
        elif order == "restart":
            self.restart()
        elif order == "slow":
            self._speed, self._stale = 1.0 if self._speed == SLOW else SLOW, True
        elif order == "save_tuning":
            path = self._logbook.save_tuning(self._tuning.config())
            self._notice = f"Saved. Use it with --config {display_path(path)}"

    def _key(self, key: str, down: bool, variant: str = "") -> None:
        if not down:
            self.attempt.keyboard.release(key, variant)
        elif key in self.attempt.bindings and self._takes_controls():
            self.attempt.keyboard.press(key, variant)

    def _point(self, place: tuple[float, float] | None) -> None:
        self._key(POINTER, place is not None)
        if place is None:
            self.attempt.point(None)
        elif self.attempt.kind.pointer and self._takes_controls():
            self.attempt.point(self._screen.place(*place))

    def _takes_controls(self) -> bool:
        """Start the flight if it is ready, and return whether it is flying."""
        if self.phase is Phase.READY:
            self.phase = Phase.FLYING
        return self.phase is Phase.FLYING

    def _tune(self, key: str, value: bool | float) -> None:
        self._tuning.set(key, value)
        if self.phase is Phase.READY:  # this is the next attempt
            speed = self._speed
            self.restart()
            self._speed = speed

    def _take_look(self, look: Look) -> None:
        if look is not self._look:
            self._look, self._stale = look, True
            self._screen = Screen(self.attempt.lately(), self._look)
