"""Recordings of a game in the gate."""

import os
import time
from contextlib import closing
from math import sqrt
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

import lander_cli as lander
from lander_cli.backends.games.game import Game
from lander_cli.backends.games.program import GameProgram
from lander_cli.video.games.projector import projecting
from tests.games.support import KINDS, SOURCES, files_in, game, needs_browser, needs_pygame, played
from tests.support import python, write


@pytest.mark.parametrize("kind", KINDS)
def test_a_key_log_plays_it_and_a_change_is_named(cli, kind):
    path = game(kind)
    recorded = played(path)
    flight, before = lander.load(recorded.path), files_in("game")
    # It falls 98 px, brakes over 48 px from 280 to 200 px/s, and falls the last 54 px.
    assert flight.row(-1)["vy"] == pytest.approx(sqrt(200**2 + 2 * 400 * 54), rel=0.06)
    assert (recorded.repeats, flight.outcome, flight.mission.expect) == (True, "LANDED", "LANDED")
    assert (cli("verify", "flights", "--game", path).status, files_in("game")) == (0, before)

    game(kind, faster=("SPEED * dt", "SPEED * dt * 1.01"))
    result = cli("verify", "flights", "--game", path, "--json").json
    assert [cause["key"] for cause in result["causes"]] == ["rocks.x"]
    assert result["results"][0]["first_divergence"]["column"] == "rocks[7].x"

    game(kind, each="Math.random();" if kind == "html" else "random.random()")
    line = 9 if kind == "html" else 11
    said = cli("verify", "flights", "--game", path).out
    assert f"frame 0 draws 1 more random number, at game.{kind}:{line}" in said
    assert f"lander accept flights --game game/game.{kind}" in said.replace("\\", "/")


@needs_pygame
def test_a_recording_is_guarded_and_can_be_accepted_anew(cli):
    recorded = played(path := game("py"))
    assert played(path).path.name == "a-2.parquet"
    assert "recorded from a game" in cli("run", "hop", "-o", recorded.path).err
    assert "Name it with --game" in cli("verify", "flights").err
    assert "on a game" in cli("verify", "flights", "--game", path, "--set", "physics.gravity=2").err
    lander.run("hop").save("other/hop.parquet")
    assert "not a recording of a game" in cli("verify", "other", "--game", path).err

    game("py", heavier=("400 - 800", "700 - 800"))
    assert cli("verify", "flights", "--game", path, "--json").json["counts"]["flipped"] == 2
    assert cli("accept", "flights", "--game", path).status == 1
    assert cli("accept", "flights", "--game", path, "--allow-flips").status == 0
    assert cli("verify", "flights", "--game", path).status == 0
    assert (cli("check", "flights").status, lander.load(recorded.path).outcome) == (1, "CRASHED")
    done = python(
        "-m", "pytest", "--lander-flights", "flights", "--lander-game", path, "-p", "no:xdist"
    )
    assert "2 passed" in done.stdout


@needs_pygame
def test_a_mission_beside_a_recording_gives_it_rules(cli):
    played(path := game("py"))
    write("flights/a.toml", 'limits.always.gentle = "vy < 100"')
    assert (cli("check", "flights").status, cli("verify", "flights", "--game", path).status) == (
        1,
        1,
    )
    write("flights/a.toml", 'limits.always.gentle = "vy < 400"')
    assert cli("accept", "flights", "--game", path).status == 0
    assert (cli("check", "flights").status, cli("verify", "flights", "--game", path).status) == (
        0,
        0,
    )


@needs_pygame
def test_what_does_not_repeat_is_kept_but_is_no_baseline(cli):
    path = game(
        "py", each="import os, threading; threading.Timer(0.2, int).start()", more="pid=os.getpid()"
    )
    recorded = played(path)
    assert (recorded.repeats, lander.load(recorded.path).outcome) == (False, "LANDED")
    assert "from frame 0, in pid" in recorded.detail and "a thread" in recorded.detail
    assert lander.load(recorded.path).origin.start is not None  # by which the player shows its keys
    assert cli("verify", "flights", "--game", path, "--json").json["counts"]["unchecked"] == 1
    assert cli("accept", "flights", "--game", path).status == 1
    game("py")
    assert cli("accept", "flights", "--game", path).status == 0
    assert cli("verify", "flights", "--game", path).status == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_game_that_throws_hangs_or_says_nothing_is_told_what_to_do(cli, kind):
    played(game(kind))

    def error(**edits):
        result = cli(
            "verify",
            "flights",
            "--game",
            game(kind, **edits),
            "--engine-timeout",
            3 if "hang" in edits else 60,
        )
        assert result.status == 2
        return result.err

    script = kind == "html"
    said = error(each="if (y > 99) missing();" if script else "if y > 99: missing()")
    assert "missing" in said and f"game.{kind}:{9 if script else 11}" in said
    assert "hangs" in error(
        each="while (y > 99);" if script else "while y > 99: pass", hang=("", "")
    )
    assert "--watch" in error(name=("landerState" if script else "lander_state", "other"))


@needs_pygame
def test_every_clock_and_source_of_chance_in_python_repeats():
    each = "import numpy, os, uuid, datetime, secrets; time.sleep(0.001)"
    more = (
        "a=time.time(), b=time.perf_counter(), c=str(datetime.datetime.now()), d=uuid.uuid4().hex, "
        "e=numpy.random.rand(), f=numpy.random.default_rng().random(), g=random.Random().random(), "
        "h=''.join(set('abcdefgh')), i=pygame.time.get_ticks(), j=secrets.token_hex()"
    )
    path = game("py", each, more)
    first, other = played(path), played(path, seed=1)
    assert first.repeats and other.repeats
    assert all(first.flight.row(5)[name] != other.flight.row(5)[name] for name in "defgj")
    assert np.diff(first.flight.arrays["a"]) == pytest.approx(1 / 60, abs=1e-4)


@needs_browser
def test_every_clock_and_source_of_chance_in_a_browser_repeats():
    each = """window.ticks ??= (setInterval(() => ticks++, 100), 0);
        window.loaded ??= (fetch("level.json").then((r) => r.json()).then(v => loaded = v), 0);"""
    more = (
        "ticks, loaded, a: Date.now(), b: +new Date(), c: performance.now(), d: crypto.randomUUID()"
    )
    write("game/level.json", "5")
    recorded = played(game("html", each, more))
    rows = recorded.flight.arrays
    assert recorded.repeats and rows["loaded"][:2].tolist() == [0, 5]
    assert rows["ticks"][[5, 7, 55, 61]].tolist() == [0, 1, 9, 10]
    assert np.diff(rows["c"]) == pytest.approx(1000 / 60, abs=0.01)


@needs_browser
def test_a_game_that_reads_its_pixels_is_drawn():
    recorded = played(game("html", more="red: pen.getImageData(200, 150, 1, 1).data[0]"))
    assert recorded.repeats and set(recorded.flight.arrays["red"]) == {0x10, 0xFF}


@needs_pygame
def test_a_watch_script_sees_a_functions_variables():
    source = """import pygame
def main():
    pygame.display.set_mode((9, 9)); pygame.display.flip()
    for height in range(5): pygame.event.get(); pygame.display.flip()
main()
"""
    watch = write("watch.py", "def lander_state(): return {'x': 0, 'y': height}")
    recorded = played(write("game/game.py", source), watch=watch)
    assert recorded.repeats and recorded.flight.arrays["y"].tolist() == [0, 1, 2, 3, 4]
    assert list(files_in("game")) == [Path("game/game.py")]


@needs_browser
def test_one_replay_leaves_nothing_for_the_next():
    marks = "localStorage.a = sessionStorage.a = name = 'a'; document.cookie = 'a=1'"
    seen = "seen = [localStorage.a, sessionStorage.a, name, document.cookie, history.length].join()"
    left = f"const {seen}; {marks}; history.pushState(1, '', '#a'); let y = 50"
    path = game("html", more="seen", left=("let y = 50", left))
    for name in "abc":
        played(path, f"flights/{name}.parquet")
    assert lander.verify("flights", game=path).counts["identical"] == 3


@needs_pygame
def test_a_state_function_may_look_at_the_keys():
    plain = played(game("py")).flight
    looking = played(
        game("py", more="up=pygame.key.get_pressed()[pygame.K_UP]"), "b.parquet"
    ).flight
    assert looking.arrays["y"].tolist() == plain.arrays["y"].tolist()
    assert looking.arrays["up"].sum() == 12  # 0.2 s


@needs_pygame
def test_another_frame_rate_is_a_change():
    played(game("py"))
    report = lander.verify("flights", game=game("py", rate=("tick(60)", "tick(5)")))
    assert (report.passed, report.results[0].first_divergence.column) == (False, "frame_limit")


# Each game takes one fixed step a frame, so only its waits set its pace.
_FIXED_STEP = ("clock.tick(60) / 1000", "1 / 60; began = time.perf_counter()")


@needs_pygame
@pytest.mark.parametrize(
    "wait",
    [
        "time.sleep(0.006); pygame.time.wait(MS - 6)",
        pytest.param(
            "import asyncio; asyncio.run(asyncio.sleep(MS / 1000))",
            marks=pytest.mark.skipif(os.name != "posix", reason="Windows has another event loop"),
        ),
        "pygame.time.delay(4); time.sleep(max(0, MS / 1000 - (time.perf_counter() - began)))",
    ],
)
def test_a_shorter_sleep_is_a_change(wait):
    recorded = played(game("py", wait.replace("MS", "16"), step=_FIXED_STEP))
    assert recorded.repeats and set(recorded.flight.arrays["frame_wait"][2:]) == {16}
    report = lander.verify("flights", game=game("py", wait.replace("MS", "8"), step=_FIXED_STEP))
    first = report.results[0].first_divergence
    assert (report.passed, first.expected, first.actual) == (False, 16, 8)
    assert [cause.key for cause in report.causes] == ["frame_wait"]


@needs_pygame
def test_a_pause_before_the_craft_or_after_the_outcome_is_no_change():
    def pausing(ms):
        title = ("while True:", f"pygame.time.wait({ms})\nwhile True:")
        end = ("    for rock in", f"    if outcome: pygame.time.wait({ms})\n    for rock in")
        return game("py", title=title, end=end, step=_FIXED_STEP)

    played(pausing(900))
    assert lander.verify("flights", game=pausing(300)).counts["identical"] == 1


@needs_browser
@pytest.mark.parametrize(
    "loop", ["window.id ??= setInterval(frame, MS);", "setTimeout(frame, MS);"]
)
def test_a_timer_is_a_change_if_it_paces_the_game_and_not_if_it_only_draws(loop):
    def timed(pace, blink):
        again = ("  requestAnimationFrame(frame);", loop.replace("MS", str(pace)))
        step = ("(now - (last ?? now)) / 1000", "1 / 60")
        show = ("let y = 50", f"setInterval(() => pen.clearRect(0, 0, 9, 9), {blink}); let y = 50")
        return game("html", again=again, step=step, show=show)

    played(timed(16, 100))
    assert lander.verify("flights", game=timed(16, 30)).counts["identical"] == 1
    assert not lander.verify("flights", game=timed(15, 100)).passed


@needs_browser
def test_a_timer_that_holds_back_the_next_animation_frame_is_compared():
    def timed(pace):  # at 60 frames a second, any pace from 17 to 33 ms skips one frame
        again = f"  setTimeout(() => requestAnimationFrame(frame), {pace});"
        return game("html", again=("  requestAnimationFrame(frame);", again))

    assert played(timed(33)).repeats
    first = lander.verify("flights", game=timed(25)).results[0].first_divergence
    assert (first.column, first.expected, first.actual) == ("frame_wait", 33, 25)


@needs_browser
def test_a_replayed_key_is_trusted_as_a_real_one_is():
    listeners = """const seen = [], note = (e) => void seen.push(e.isTrusted, event.isTrusted);
        const gone = () => seen.push("gone"), own = document.onkeydown = (e) => {
          note(e); e.preventDefault(); seen.push(document.onkeydown === own, e.defaultPrevented) };
        addEventListener("keydown", { handleEvent: note }); addEventListener("keydown", gone);
        removeEventListener("keydown", gone); addEventListener("keypress", note);
        addEventListener("keyup", () => dispatchEvent(new KeyboardEvent("keypress")));
        let y = 50"""
    inline = ("<body ", '<body onkeydown="note(event)" ')
    path = game("html", more="seen: seen.join()", all=("let y = 50", listeners), inline=inline)
    assert played(path).flight.row(-1)["seen"].split(",") == ["true"] * 8 + ["false"] * 2


@needs_browser
def test_a_script_that_is_missing_is_named():
    with pytest.raises(lander.LanderError, match=r"could not load .*ship.js"):
        played(write("game/game.html", '<script type="module" src="ship.js"></script>'))


@needs_pygame
def test_the_picture_stops_where_the_next_attempt_begins():
    path = game("py", each="if outcome: y, vy, outcome = 50, 0, None")
    flight = played(path).flight
    with projecting(path, None) as projector:
        assert projector(flight)(flight.duration + 0.3).getpixel((200, 252)) == (255, 0, 0)


@needs_browser
def test_the_page_that_is_named_is_the_one_that_is_replayed():
    played(game("html"))
    other = write("game/other.html", SOURCES["html"].replace("SPEED = 30", "SPEED = 31"))
    assert lander.verify("flights", game=other).counts["drifted"] == 1


@needs_pygame
def test_every_column_that_differs_first_is_named_and_nan_is_a_gap():
    played(game("py", more="a=1.5, b=1, c=1, d=1, e=1, f=1"))
    later = (
        "**dict.fromkeys('abcdef', 1) | {'a': 1.5} if y < 99 else dict.fromkeys('abcdef', 1e999)"
    )
    report = lander.verify("flights", game=game("py", more=later))
    first = report.results[0].first_divergence
    assert (first.frame > 10, first.expected, first.actual) == (True, 1.5, None)
    assert sorted(cause.key for cause in report.causes) == list("abcdef")


@needs_browser
def test_a_browser_that_is_given_up_leaves_no_folder(monkeypatch):
    path = game("html", "if (y > 99) missing();")
    with TemporaryDirectory() as folder:  # with a short name, for the sake of Chromium's socket
        monkeypatch.setenv("TMPDIR", folder)
        with pytest.raises(lander.LanderError, match="missing"):
            played(path)
        deadline = time.monotonic() + 20
        while list(Path(folder).iterdir()) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert list(Path(folder).iterdir()) == []


@needs_browser
def test_a_click_reaches_only_what_a_player_could_click():
    def with_button(attributes="", after=""):
        button = f"<button id=go {attributes} onclick='vy -= 50'>Brake</button>{after}<script>"
        return game("html", button=("<script>", button))

    with closing(Game(GameProgram.of(with_button(), None))) as backend:
        flight = played(backend.program.file).flight
        tape = backend.tape_of(flight)
        tape.frames[9][1].append(
            {"type": "click", "target": ["go"], "clientX": 410, "clientY": 295}
        )

        def is_heard(*edits):
            with_button(*edits)
            return backend.play(tape).flight(flight.mission, flight.origin).hash != flight.hash

        assert is_heard() and is_heard("style='margin: 2000px 0 0 90px'")
        assert is_heard(
            "style='animation: in 9s'", "<style>@keyframes in {0%, 99% {scale: 0}}</style>"
        )
        for attributes in ("disabled", "hidden", "style='pointer-events: none'"):
            assert not is_heard(attributes)
        assert not is_heard("", "<div style='position: fixed; inset: 0'></div>")


@pytest.mark.parametrize("kind", KINDS)
def test_a_game_that_throws_just_after_its_outcome_is_an_error(kind):
    played(game(kind))
    each = {"html": "if (outcome) final.score;", "py": "if outcome: final.score"}[kind]
    (result,) = lander.verify("flights", game=game(kind, each)).results
    assert (result.status, "threw" in result.error, "final" in result.error) == (
        "error",
        True,
        True,
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_game_that_no_longer_saves_is_a_change(kind):
    saving = {
        "html": "if (y > 99) localStorage.best = SCORE;",
        "py": """import os, pathlib; os.path.exists("best.txt")
    open("log", "a").write(str(os.getpid()))
    if y > 99: pathlib.Path("best.txt").write_text("SCORE")""",
    }[kind]
    recorded = played(game(kind, saving.replace("SCORE", "70")))
    assert recorded.repeats and '"70"' in recorded.flight.row(-1)["saved_data"]
    assert lander.verify("flights", game=game(kind), ignore=["saved_data", "frame_wait"]).passed
    for each in (saving.replace("SCORE", "0"), ""):
        first = lander.verify("flights", game=game(kind, each)).results[0].first_divergence
        assert (first.column, first.frame) == ("saved_data", len(recorded.flight) - 1)
