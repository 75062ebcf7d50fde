"""Habits of published games, each in a tiny game."""

import os
import sys
import venv
from pathlib import Path

import pytest

import lander_cli as lander
from tests.games.support import game, needs_pygame, played
from tests.support import write

pytestmark = needs_pygame

_BEEP = (
    "y, vy, outcome = 50",
    "beep = pygame.mixer.Sound(buffer=bytes(8000))\ny, vy, outcome = 50",
)


def test_keys_that_are_read_before_the_events_do_not_split_a_frame():
    plain = lander.load(played(game("py")).path)
    early = ("    for event in", "    pygame.key.get_pressed()\n    for event in")
    flight = lander.load(played(game("py", early=early)).path)
    assert [flight.row(at)["y"] for at in range(9)] == [plain.row(at)["y"] for at in range(9)]


def test_a_fast_replay_does_not_run_out_of_sound_channels():
    each = "beep.play().set_volume(0.5); pygame.mixer.find_channel().play(beep)"
    recorded = played(game("py", each, beep=_BEEP))
    assert recorded.repeats
    assert lander.load(recorded.path).outcome == "LANDED"


def test_a_replay_hears_a_sound_end_when_the_player_did(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    each = """if not engine.get_busy(): engine = beep.play(); plays += 1
    if outcome: break"""
    more = "plays=plays, playing=beep.get_num_channels()"
    engine = ("while True:", "plays, engine = 0, pygame.mixer.Channel(0)\nwhile True:")
    (recorded,) = lander.record(game("py", each, more, beep=_BEEP, engine=engine), "a.parquet")
    assert recorded.repeats
    assert lander.load(recorded.path).row(-1)["plays"] > 1


def test_waiting_for_the_list_of_fonts_takes_none_of_the_games_time(monkeypatch):
    lister = Path(write("bin/fc-list", "#!/bin/sh\nexec >&- 2>&-\nsleep 0.2\n")).resolve()
    lister.chmod(0o755)
    monkeypatch.setenv("PATH", str(lister.parent), prepend=os.pathsep)
    font = ("while True:", "pygame.font.SysFont('serif', 9)\nwhile True:")
    recorded = played(game("py", more="ticks=pygame.time.get_ticks()", font=font))
    assert recorded.repeats
    assert lander.load(recorded.path).row(0)["ticks"] < 20


def test_a_replay_leaves_a_save_alone_whose_path_is_a_keyword():
    save = write("game/best.txt", "900")
    played(game("py", 'open(file="best.txt", mode="w").write("0")'))
    assert save.read_text() == "900"


@pytest.mark.skipif(os.name != "posix", reason="needs links")
@pytest.mark.parametrize("environment", ["ga", "game"])
def test_a_replay_leaves_a_save_alone_beside_or_within_pythons_own_folder(environment, monkeypatch):
    venv.create(environment, symlinks=True)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    monkeypatch.setattr(sys, "executable", str(Path(environment, "bin", "python").absolute()))
    save = write("game/best.txt", "900")
    played(game("py", 'open("best.txt", "w").write("0")'))
    assert save.read_text() == "900"
