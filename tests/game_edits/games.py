"""The example games, and which edits to them can change a flight.

That is model-labelled: a language model read the scripts, before any edit was tried. An edit counts
if it lies in code that feeds the reported state, unless it is equivalent or needs floats to tie.
Sparks and pictures do not count, although the gate sees how many random numbers they draw.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tests.game_edits.edits import edits_in
from tests.support import ROOT


@dataclass(frozen=True)
class Game:
    folder: Path
    main: str
    script: str
    names: list[str]  # that may be renamed
    feeding: list[str]  # the code that feeds the state, where … stands for any text
    equivalent: list[str]  # in that code, each «token» whose edit changes no flight
    ties: list[str]  # each «comparison» whose two sides can be equal

    @cached_property
    def source(self):
        return (self.folder / self.script).read_text("utf-8")

    @cached_property
    def edits(self):
        return list(edits_in(self.source, Path(self.script).suffix))

    def label(self, edit):
        if not any(edit.at in self.span_of(text) for text in self.feeding):
            return "show"
        if edit.at in map(self.place_of, self.equivalent):
            return "equivalent"
        if edit.group == "boundary" and edit.at not in map(self.place_of, self.ties):
            return "tie"
        return "state"

    def span_of(self, text):
        pattern = ".*?".join(map(re.escape, text.split(" … ")))
        (found,) = re.finditer(pattern, self.source, re.DOTALL)
        return range(*found.span())

    def place_of(self, text):
        return self.span_of(re.sub("[«»]", "", text)).start + text.index("«")


BROWSER = Game(
    ROOT / "examples/games/browser",
    "index.html",
    "game.js",
    ["clamp", "groundAt", "emit", "loseLife", "LEGS", "PAD", "STEP", "FIRE", "TAU", "glow"],
    [
        "const ASTEROID_SPEED … SAFE_TILT = 0.22",
        "const W = … Math.PI",
        "const between … ;",
        "const clamp … (id % 2 ? 1 : -1)",
        "[particles, lives … angle: 0",
        "[ship.alive, timer … ship.vy * dt",
        "fuel = Math.max … ;",
        "if (asteroids.some … pad.y - LEGS]",
        "[event, timer, clock] … timer - dt",
        "for (const rock of … launch()",
        "update(Math.min … ;",
        'code === "KeyR" && !repeat',
    ],
    ["H = «540»", "length: W «/» STEP", "W / STEP + «1»", '"contact", «0»'],
    ["fuel «>» 0"],
)
PYGAME = Game(
    ROOT / "examples/games/pygame",
    "game.py",
    "game.py",
    ["launch", "ground_at", "emit", "lose_life", "LEGS", "PAD", "STEP", "FIRE", "INK", "glow"],
    [
        "METEOR_SPEED = … 0.22",
        "W, H, STEP, PAD … angle=0.0",
        "return self.ground[ … ]",
        "self.alive, self.timer … ship.vy * dt",
        "over_pad = … BURN * dt",
        "if any(hypot … self.ground_at(meteor.x)",
        'self.event, self.time, … "LANDED"',
        "elif not self.outcome … :",
        "def canyon … return heights",
        "dt = min( … pygame.K_r",
    ],
    ["960, «540»", "next_meteor = «0.0»", "LEGS), «0»", "W + «1», STEP", "clock.tick(«60»)"],
    ["self.fuel «>» 0", "self.time «>» self.next_meteor"],
)
GAMES = {"browser": BROWSER, "pygame": PYGAME}
