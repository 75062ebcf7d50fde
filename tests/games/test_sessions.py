"""A session of several attempts, with a menu between them and a Group of sprites."""

import shlex
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import lander_cli as lander
from lander_cli.backends.games.game import Game
from lander_cli.backends.games.program import GameProgram
from lander_cli.backends.games.tape import Tape
from lander_cli.missions.overrides import Overrides
from lander_cli.playback.tracks import track_of
from lander_cli.recorder.keys import tape_for
from lander_cli.recorder.takes import Shelf, Take
from lander_cli.reports.overview import overview_of
from lander_cli.video.games.projector import projecting
from tests.games.support import needs_pygame
from tests.support import write

pytestmark = needs_pygame
SOURCE = """import pygame, random
pygame.init(); screen, clock = pygame.display.set_mode((200, 150)), pygame.time.Clock()
y, outcome, flown, rest, mines = None, None, 0, 0, pygame.sprite.Group()
def lander_state(): return y and dict(x=100, y=y, mines=mines, outcome=outcome)
while True:
    clock.tick(60)
    for event in pygame.event.get():
        if event.type == pygame.KEYDOWN and y is None:
            y, outcome, rest, mine = 10, None, 3, pygame.sprite.Sprite(mines)
            mine.rect = pygame.Rect(110, 20 + flown, 12, 8)
    if outcome:
        rest -= 1
        if not rest: y = outcome = None
    elif y:
        y += 10; flown += 1
        if y >= 100: outcome = "LANDED"
    screen.fill("#0000ff" if y else "#000000")
    pygame.display.flip()
"""
GAME = "game/main.py"


def edited(old, new):
    assert old in SOURCE
    return write(GAME, SOURCE.replace(old, new))


@pytest.fixture(autouse=True)
def session():
    """Three attempts of 9 frames, begun half a second apart: a, a-2 and a-3."""
    rows = "".join(f"{t},keydown,Enter\n{t + 0.05},keyup,Enter\n" for t in (0.1, 0.6, 1.1))
    program = GameProgram.of(write(GAME, SOURCE), None)
    with closing(Game(program)) as backend:
        shelf = Shelf(backend, Path("flights/a.parquet"), Overrides({"sim.max_time": 1.5}), None)
        tape = tape_for(program, shelf.mission, write("keys.csv", "t,type,code\n" + rows), 0)
        take = Take(program, tape.setup, shelf)
        with backend._started(tape, drawn=False) as channel:
            reports = backend._reports(channel, tape, 0, len(tape.frames))
            for report, (_, events) in zip(reports, tape.frames, strict=True):
                take.add(report | {"events": events})


def steps(report):
    return [shlex.split(line) for _, line in overview_of(report).steps]


def test_an_attempt_that_never_began_is_never_stored_and_the_advice_mends_the_gate(cli):
    third = lander.load("flights/a-3.parquet")
    assert Tape.unpacked(third.origin.tape, "").earlier == 2
    edited("y += 10", "y += 0.1")
    refused = lander.accept("flights/a-3.parquet", game=GAME, allow_flips=True).results[0]
    assert "an earlier one has not ended" in refused.error
    assert lander.load("flights/a-3.parquet").hash == third.hash
    report = lander.verify("flights", game=GAME)
    assert [(cause.name, cause.flights) for cause in report.causes] == [("y", 1)]
    accept, remove, record = steps(report)
    assert remove == ["rm", "flights/a-2.parquet", "flights/a-3.parquet"]
    assert cli(*accept[1:]).status == 0
    stopped = lander.load("flights/a.parquet")
    assert (
        stopped.outcome == "STOPPED" and not track_of(stopped, "a", np.arange(2), 1)[0]["crashed"]
    )
    for path in remove[1:]:
        Path(path).unlink()
    assert cli(*record[1:], "--inputs", "keys.csv", "--set", "sim.max_time=1").status == 0
    assert lander.verify("flights", game=GAME).counts["identical"] == 2


def test_a_knock_on_effect_is_no_cause(cli):
    for words in ("init -q", "add game", "-c user.name=a -c user.email=a@b commit -qm a"):
        subprocess.run(["git", *words.split()], check=True)
    edited("y >= 100", "y >= 110")  # which moves each later attempt's mine
    report = lander.verify("flights", game=GAME, since="HEAD")
    assert [(cause.name, cause.flights) for cause in report.causes] == [("ending", 1)]
    assert [(r.name, r.follows) for r in report.results[:2]] == [("a", False), ("a-2", True)]
    assert "played after flights/a.parquet" in report.results[1].notes[-1].replace("\\", "/")
    reach = "changes 1 flight; 2 later attempts differ too; flips none"
    assert overview_of(report).causes[0].reach == reach
    Path("old").mkdir()
    for path in Path("flights").iterdir():
        Path("old", path.name).write_bytes(path.read_bytes())
    lander.accept("flights", game=GAME)
    assert [(c.name, c.flights) for c in lander.diff("old", "flights").causes] == [("ending", 1)]


def test_an_attempt_after_an_unchanged_one_is_evidence():
    report = lander.verify("flights", game=edited("y += 10", "y += 10 + (flown > 10)"))
    follows = {result.name: result.follows for result in report.results}
    assert follows == {"a": False, "a-2": False, "a-3": True}
    assert "a-2.parquet" in report.causes[0].detail


def test_ignore_is_advised_only_where_all_else_is_the_same(cli):
    edited("12, 8)", "12, 8); random.random()\n            if flown: mine.blink = 1")
    _, ignoring = steps(lander.verify("flights", game=GAME))
    assert ignoring[-4:] == ["--ignore", "mines.blink", "--ignore", "random_draws"]
    assert cli(*ignoring[1:]).status == 0
    edited("12, 8)", "12, 8 + (flown > 0)); random.random()")
    assert [step[1] for step in steps(lander.verify("flights", game=GAME))] == ["accept"]


def test_a_film_ends_before_the_menu_and_a_diagram_has_the_sprites():
    flight = lander.load("flights/a.parquet")
    with projecting(GAME, None) as projector:
        assert projector(flight)(flight.duration + 2).getpixel((0, 0)) == (0, 0, 255)
    mines = next(flight.entities.blocks())["mines"]
    rings = mines.rings(flight.entities.index.place_of("mines"))
    assert [values[0] for values in rings] == [116, 24, 6]
    track, _ = track_of(flight, "a", np.arange(len(flight)), 10)
    assert [values[0] for values in track["crowds"][0]["rings"]] == [116, 24, 6]
    lander.render(flight, "a.png", at=0.1, hud=False)
    assert (np.asarray(Image.open("a.png").convert("RGB")) == (255, 190, 70)).all(axis=2).any()
