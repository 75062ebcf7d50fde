"""One attempt after another: what each message and each passing moment does. No network here."""

from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from itertools import zip_longest
from typing import Any

from lander_cli.backends.backend import Backend
from lander_cli.backends.built_in import BUILT_IN
from lander_cli.backends.engines.program import EngineError
from lander_cli.cockpit import messages
from lander_cli.cockpit.attempt import Attempt, scene_of
from lander_cli.cockpit.briefing import briefing, result_of
from lander_cli.cockpit.buttons import buttons_for
from lander_cli.cockpit.logbook import Logbook
from lander_cli.cockpit.screen import Screen
from lander_cli.cockpit.tuning import Tuning
from lander_cli.controls.keyboard import POINTER, key_named, variant_of
from lander_cli.errors import LanderError, warn
from lander_cli.files import display_path
from lander_cli.flight.model import Flight
from lander_cli.flight.origin import engine_ground
from lander_cli.video.options import OUTRO
from lander_cli.video.painters import Look, Moment
from lander_cli.video.timeline import card_opacity

LONGEST_TICK = 0.1  # seconds; the rest of a stall is dropped
SLOW = 1 / 3
_NARROW, _SHORT = ((690, 750), 1.7), ((960, 540), 1.3)  # a picture's size, and its marks'


class Phase(StrEnum):
    READY = "ready"
    FLYING = "flying"
    PAUSED = "paused"
    ENDED = "ended"
    FAILED = "failed"  # the simulation or its engine cannot go on


class Session:
    attempt: Attempt
    phase: Phase
    _clock: float  # seconds of wall clock in this attempt
    _speed: float

    def __init__(
        self,
        tuning: Tuning,
        logbook: Logbook,
        look: Look,
        fits_page: bool,
        backend: Backend = BUILT_IN,
    ) -> None:
        """With `fits_page`, a phone gets a picture of its own shape, with larger text."""
        self._tuning, self._logbook, self._backend = tuning, logbook, backend
        self._look = self._usual_look = look
        self._fits_page = fits_page
        self._results: list[dict[str, Any]] = []
        self._paths: list[str] = []  # of those that have been saved
        self._unsaved = ""  # why the logbook still holds a flight
        self._config = ""  # the file that holds the tuning, until that is changed again
        self._scene: Flight | None = None
        self._begin()

    def restart(self) -> None:
        """Discard the attempt under way and start a new one. The tuning is kept.

        If an engine cannot start one, the page says why and offers to try again.
        """
        try:
            self._begin()
        except LanderError as error:
            self._fail(error)

    def leave(self, for_good: bool = False) -> bool:
        """Save the attempt in progress, and wait for the next. Returns whether all are saved."""
        if self.phase in (Phase.FLYING, Phase.PAUSED) and self.attempt.frame:
            self._conclude()
        else:
            self._save()
        if for_good and not self._unsaved:
            self.phase = Phase.ENDED
        else:
            self.restart()
        return not self._unsaved

    def handle(self, message: messages.Message) -> None:
        if message.type in ("tune", "save_tuning") and self.phase is not Phase.FAILED:
            self._notice = ""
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
                self._fit(message)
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
                if isinstance(error, EngineError) and attempt.frame:
                    with suppress(LanderError):
                        self._conclude()  # what was flown until then
                self._fail(error)
        if not self._stale:
            return None
        self._stale = False
        return self._picture()

    def status(self) -> dict[str, Any]:
        self._paths += map(display_path, self._logbook.saved[len(self._paths) :])
        attempts = [
            result | {"path": path} for result, path in zip_longest(self._results, self._paths)
        ]
        return {
            "type": "status",
            "phase": self.phase,
            "slow": self._speed == SLOW,
            "notice": self._notice or self._unsaved,
            "retuned": self.attempt.mission is not self._tuning.mission,
            "sliders": self._tuning.sliders(),
            "attempts": attempts,
            "config": self._config,
        }

    def _begin(self) -> None:
        mission = self._tuning.mission
        retuned = self._scene is None or self.attempt.mission is not mission
        scene = scene_of(mission, self._backend) if retuned else self._scene
        attempt = self.attempt = Attempt(mission, self._backend)
        assert scene is not None
        if engine_ground(attempt.lately().origin) != engine_ground(
            scene.origin
        ):  # it may be random
            scene = attempt.lately()
        if scene is not self._scene:
            self._scene, self._screen = scene, Screen(scene, self._look)
        self._flight: Flight | None = None
        self.phase, self._speed, self._notice = Phase.READY, 1.0, ""
        self._clock, self._stale = 0.0, True
        # What the page builds its controls and its words from.
        self.layout = briefing(mission) | {
            "type": "layout",
            "name": mission.name,
            "buttons": buttons_for(attempt.kind, mission, attempt.bindings),
            "pointer": attempt.kind.pointer is not None,
        }

    def _fail(self, error: LanderError) -> None:
        self.phase, self._notice, self._flight = Phase.FAILED, str(error), None
        warn(str(error))
        self._backend.close()  # the next attempt gets a new process

    def _picture(self) -> bytes:
        t, after = self.attempt.clock, 0.0
        if self._flight is not None and t > self._flight.duration:
            t, after = self._flight.duration, min(t - self._flight.duration, OUTRO)
        moment = Moment(t, after, card_opacity(after, OUTRO), self._clock, self._speed)
        flight = self.attempt.lately() if self._flight is None else self._flight
        return self._screen.picture(flight, moment)

    def _conclude(self) -> None:
        flight = self._flight = self.attempt.flight(self._tuning.origin_of(self.attempt.mission))
        self.phase = Phase.ENDED
        self._results.append(result_of(flight))
        self._save(flight)

    def _save(self, *flights: Flight) -> None:
        try:
            self._logbook.save(*flights)
        except LanderError as error:
            self._unsaved = f"Not saved: {error} The attempt is kept, and Finish tries again."
        else:
            self._unsaved = ""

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
            self._config = display_path(self._logbook.save_tuning(self._tuning.config()))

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
        before = self._tuning.mission
        self._tuning.set(key, value)
        if self._tuning.mission != before:
            self._config = ""
        if self.phase in (Phase.READY, Phase.FAILED):  # this is the next attempt
            speed = self._speed
            self.restart()
            self._speed = speed

    def _fit(self, view: messages.View) -> None:
        look = self._usual_look
        if self._fits_page and (view.narrow or view.short):
            size, marks = _SHORT if view.short else _NARROW
            look = replace(look, size=size, marks=marks)
        if (look.size, look.marks) != (self._look.size, self._look.marks):
            assert self._scene is not None
            self._look, self._screen, self._stale = look, Screen(self._scene, look), True
