"""Habits of published games, each in a tiny game."""

import os
import sys
import venv
from pathlib import Path

import pytest

import lander_cli as lander
from tests.games.support import KINDS, game, needs_pygame, played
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


def test_a_picture_that_is_shown_in_parts_is_one_frame():
    played(game("py"))
    halves = "for top in (0, 150): pygame.display.update((0, top, 400, 150))"
    changed = game("py", parts=("pygame.display.flip()", halves))
    assert lander.verify("flights", game=changed).counts["identical"] == 1


def test_sprites_and_other_objects_of_the_games_own_are_entities():
    def mined(x):
        made = f"""class Mine(pygame.sprite.Sprite):
    def __init__(self):
        super().__init__(); self.rect, self.image = pygame.Rect({x}, 2, 3, 4), screen
class Pad:
    __slots__ = ("width",)
mines, pad = pygame.sprite.Group(Mine()), Pad(); pad.width = 40
while True:"""
        return game("py", more="mines=mines, pad=pad", made=("while True:", made))

    assert played(mined(1)).flight.row(0)["pad.width"] == 40
    first = lander.verify("flights", game=mined(5)).results[0].first_divergence
    assert (first.column, first.expected, first.actual) == ("mines[0].rect.x", 1, 5)


def test_a_set_in_the_state_is_refused_and_not_left_out():
    with pytest.raises(lander.LanderError, match="seen is a set"):
        played(game("py", more="seen={1, 2}"))


def test_another_clock_for_the_rest_of_the_frame_is_no_change():
    def pacing(clock):
        step = ("clock.tick(60) / 1000", f"1 / 60; began = time.{clock}()")
        each = f"time.sleep(0.0019); time.sleep(1 / 30 - (time.{clock}() - began))"
        return game("py", each, step=step)

    played(pacing("time"))
    assert lander.verify("flights", game=pacing("perf_counter")).counts["identical"] == 1


@pytest.mark.parametrize(
    "edit",
    [
        ("dt = clock.tick(60) / 1000", "clock.tick(60); dt = clock.get_rawtime() / 1000"),
        ("while True:", "pygame.event.set_blocked(pygame.KEYDOWN)\nwhile True:"),
    ],
)
def test_a_change_in_what_pygame_gives_the_game_is_a_change(edit):
    heard = ("raise SystemExit", "raise SystemExit\n        vy -= event.type == pygame.KEYDOWN")
    played(game("py", heard=heard))
    assert not lander.verify("flights", game=game("py", heard=heard, edit=edit)).passed


@pytest.mark.parametrize(("rate", "passes"), [(30, False), (0, True), (120, True)])
@pytest.mark.parametrize(
    "order",
    ["other.tick({}); dt = clock.tick(60) / 1000", "dt = clock.tick(60) / 1000; other.tick({})"],
)
def test_of_two_clocks_the_slower_sets_the_pace(order, rate, passes):
    played(game("py"))
    made = ("while True:", "other = pygame.time.Clock()\nwhile True:")
    changed = game("py", made=made, ticks=("dt = clock.tick(60) / 1000", order.format(rate)))
    assert lander.verify("flights", game=changed).passed == passes


@needs_pygame
def test_a_new_pause_takes_time_and_is_named_in_its_own_frame():
    calm = ("y += vy * dt", "y += vy * min(dt, 0.02)"), ("UP]) * dt", "UP]) * min(dt, 0.02)")
    played(game("py", more="dt=dt", y=calm[0], vy=calm[1]))
    pause = "if 60 < y < 62: y = 62; pygame.time.wait(1000)"
    path = game("py", pause, more="dt=dt", y=calm[0], vy=calm[1])
    (result,) = lander.verify("flights", game=path, ignore=["y", "dt", "rocks"]).results
    assert (result.first_divergence.column, result.first_divergence.actual) == ("frame_wait", 1000)
    lander.accept("flights", game=path, allow_flips=True)
    steps = lander.load("flights/a.parquet").arrays["dt"][1:]
    assert steps.max() >= 1 and steps.min() > 0.015


@pytest.mark.parametrize("kind", KINDS)
def test_sparks_do_not_take_the_blame_for_the_thrust_that_makes_them(kind):
    sparks = {
        "html": "if (up) Math.random();",
        "py": "if pygame.key.get_pressed()[pygame.K_UP]: random.random()",
    }[kind]
    played(game(kind, sparks))
    path = game(kind, sparks, key=("ArrowUp", "Space") if kind == "html" else ("K_UP", "K_w"))
    named = {cause.key for cause in lander.verify("flights", game=path).causes}
    assert "random_draws" in named and named & {"y", "vy"}


@pytest.mark.parametrize("kind", KINDS)
def test_a_key_that_is_held_at_the_outcome_is_let_go(kind):
    """With ground 200 px further down, a ship that braked for good would never get there."""
    keys = write("keys.csv", "t,type,code\n0.9,keydown,ArrowUp\n")
    lander.record(game(kind), "flights/a.parquet", inputs=keys)
    deeper = game(kind, ground=("y >= 250", "y >= 450"))
    assert lander.verify("flights", game=deeper).results[0].outcome in ("LANDED", "CRASHED")
