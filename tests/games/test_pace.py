"""Changes to a game's loop, and to what it asks of pygame: those that are felt, and the others."""

from contextlib import closing

import pytest

import lander_cli as lander
from lander_cli.backends.games.game import Game
from lander_cli.backends.games.program import GameProgram
from tests.games.support import game, needs_browser, needs_pygame, played

_FIXED_STEP = ("clock.tick(60) / 1000", "1 / 60")
_FLIP = "    pygame.display.flip()"


def before_loop(statement):
    return "while True:", f"{statement}\nwhile True:"


@needs_pygame
def test_a_tick_may_stand_anywhere_in_the_loop_but_may_not_go(cli):
    def ticking(loop_end, each=""):
        return game("py", each, step=_FIXED_STEP, end=(_FLIP, f"    {loop_end}"))

    played(ticking("pygame.display.flip(); clock.tick(60)"))
    for place in (["clock.tick(60); pygame.display.flip()"], [_FLIP.strip(), "clock.tick(60)"]):
        assert lander.verify("flights", game=ticking(*place)).counts["identical"] == 1
    said = cli("verify", "flights", "--game", ticking("pygame.display.flip()")).out
    assert "frame 0: frame_limit 60.0 -> none" in said


@needs_pygame
def test_a_loading_screen_takes_no_frame_of_the_recording():
    played(game("py", "random.random()"))
    screen = "for _ in range(3): pygame.event.pump(); pygame.display.flip(); pygame.time.wait(300)"
    changed = game(
        "py", "random.random()", load=before_loop(f"{screen}\nclock = pygame.time.Clock()")
    )
    assert lander.verify("flights", game=changed).counts["identical"] == 1


@needs_pygame
@pytest.mark.parametrize(
    ("early", "words"), [("None", "the craft appears"), ("dict(x=200, y=y)", "the game gets going")]
)
def test_a_title_that_takes_frames_is_named_as_that(early, words):
    hidden = ("return dict(", f"return {early} if 'dt' not in globals() else dict(")
    played(game("py", "random.random()", hidden=hidden))
    title = before_loop("for _ in range(3): pygame.event.get(); pygame.display.flip()")
    changed = game("py", "random.random()", hidden=hidden, title=title)
    (cause,) = lander.verify("flights", game=changed).causes
    assert cause.key == "start" and f"{words} 50 ms later" in cause.detail


@needs_pygame
def test_a_list_that_stayed_empty_differs_where_it_is_filled(cli):
    flight = played(game("py", more="mines=[]")).flight
    assert "mines" not in flight.arrays and flight.entities.at(3)["mines"] == []
    frame = int((flight.arrays["y"] > 99).argmax())
    for item, words in (("{'id': 4}", "mines[4] none -> there"), ("4", "mines none -> [4]")):
        changed = game("py", more=f"mines=[{item}] * (y > 99)")
        assert f"frame {frame}: {words}" in cli("verify", "flights", "--game", changed).out


@needs_pygame
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# BEFORE", "pygame.key.set_repeat(50)"),
        ("pygame.event.get()", "(pygame.event.get() if y < 70 else ())"),
        ("pygame.event.set_blocked(pygame.KEYUP)", "pass"),
        ("pygame.mouse.set_pos(5, 5)", "pass"),
        ("vsync=1", "vsync=0"),
        ("(400, 300), pygame.F", "(800, 300), pygame.F"),
        ("(400, 300), pygame.FULLSCREEN | pygame.RESIZABLE", "(400, 300), pygame.FULLSCREEN"),
        ("time.perf_counter", "time.process_time"),
    ],
)
def test_a_replay_follows_what_the_game_asks_of_pygame(old, new, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    source = """import pygame, time
pygame.init()
pygame.display.set_mode((400, 300), pygame.FULLSCREEN | pygame.RESIZABLE, vsync=1)
pygame.event.set_blocked(pygame.KEYUP); pygame.mouse.set_pos(5, 5); y, heard = 50, 0
# BEFORE
def lander_state(): return dict(
    x=pygame.mouse.get_pos()[0], y=y, heard=heard, width=pygame.display.get_surface().get_width(),
    clock=time.perf_counter(), up=pygame.key.get_pressed()[pygame.K_UP])
while y < 80:
    y += 1; pygame.key.get_pressed()
    heard += sum(e.type in (pygame.KEYDOWN, pygame.KEYUP) for e in pygame.event.get())
    pygame.display.flip()
"""
    path = game("py")
    path.write_text(source)
    key = {"code": "ArrowUp", "key": "ArrowUp"}
    resize = {"number": 32769, "values": {"size": [500, 300]}, "resizable": True}
    with closing(Game(GameProgram.of(path, None))) as backend:
        flight = played(path).flight
        tape = backend.tape_of(flight)
        tape.frames[0][1].append({"type": "answer", "name": "window 400 300", "value": [400, 300]})
        tape.frames[4][1].append({"type": "pygame", **resize})
        tape.frames[15][1].append({"type": "keydown", **key})
        tape.frames[25][1].append({"type": "keyup", **key})
        before = backend.play(tape).flight(flight.mission, flight.origin)
        # A blocked event still lets the key go.
        assert (before.arrays["up"].sum(), before.row(-1)["heard"]) == (10, 1)
        assert old in source
        path.write_text(source.replace(old, new))
        assert backend.play(tape).flight(flight.mission, flight.origin).hash != before.hash


@needs_pygame
def test_a_held_key_repeats_on_the_recorded_clock():
    heard = ("raise SystemExit", "raise SystemExit\n        n += event.type == pygame.KEYDOWN")
    repeat = before_loop("pygame.key.set_repeat(90, 40); n = 0")
    # It is held for 200 ms, so it repeats after 90, 130 and 170.
    assert played(game("py", more="n=n", heard=heard, repeat=repeat)).flight.row(-1)["n"] == 4


@needs_browser
@pytest.mark.parametrize(
    "loop",
    [
        "window.id ??= setInterval(frame, MS);",
        "setTimeout(() => requestAnimationFrame(frame), MS);",
    ],
)
def test_of_two_timed_animations_only_that_which_moves_the_game_is_compared(loop):
    def timed(pace, blink):
        again = ("  requestAnimationFrame(frame);", loop.replace("MS", str(pace)))
        step = ("(now - (last ?? now)) / 1000", "1 / 30")
        show = f"""const blink = () => setTimeout(() => requestAnimationFrame(blink), {blink});
            const stars = () => requestAnimationFrame(stars); requestAnimationFrame(blink);
            {"stars();" * ("setTimeout" in loop)} let y = 50"""
        return game("html", again=again, step=step, show=("let y = 50", show))

    played(timed(33, 100))
    assert lander.verify("flights", game=timed(33, 140)).counts["identical"] == 1
    assert not lander.verify("flights", game=timed(25, 100)).passed
