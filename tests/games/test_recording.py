"""`record`, with a game that really runs."""

import os
import shutil
import signal
import time
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import pytest

import lander_cli as lander
from tests.games.support import files_in, game, needs_browser, needs_pygame, recording
from tests.support import write


@needs_browser
def test_each_attempt_in_a_browser_is_a_flight_and_a_closed_tab_keeps_the_last():
    from playwright.sync_api import sync_playwright

    more = "spot: window.spot, width: innerWidth, best: localStorage.best"
    path = game(
        "html", "onclick = (e) => { window.spot = e.offsetX; localStorage.best = 5; };", more
    )
    write("game/.env", "secret")
    with recording(path, "--no-open") as process, sync_playwright() as playwright:
        address = process.stdout.readline().strip()
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                address.partition("__")[0] + "game.html"
            )
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(address)
        assert page.evaluate("fetch('.env').then((answer) => answer.status)") == 404

        def wait_for(condition):
            while not page.evaluate(condition):
                time.sleep(0.02)

        wait_for("outcome")
        page.mouse.click(123, 40)
        page.set_viewport_size({"width": 700, "height": 500})
        page.keyboard.press("r")
        wait_for("y > 51")
        page.keyboard.down("ArrowUp")
        wait_for("y < 0")
        page.goto("about:blank")
        assert process.wait(60) == 0, process.stdout.read()
    first, second = (lander.load(f"flights/{name}.parquet") for name in ("a", "a-2"))
    assert (first.outcome, second.outcome, second.mission.expect) == (
        "CRASHED",
        "STOPPED",
        "STOPPED",
    )
    assert [second.row(-1)[name] for name in ("spot", "width", "best")] == [123, 700, "5"]
    assert second.row(-1)["y"] < 0 and lander.verify("flights", game=path).passed


@needs_pygame
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_keeps_what_was_played_and_a_replay_leaves_saved_data_alone():
    start = (
        "best = int(open('best.txt').read()); open('best.txt', 'w').write(str(best + 1))\ny, vy,"
    )
    each = "time.sleep(random.random() / 50); vy = 0\n"
    each += "    if pygame.time.get_ticks() > 500: open('up', 'w')"
    path = game("py", each, "best=best", start=("y, vy, outcome = 50", start + " outcome = 50"))
    write("game/best.txt", "41")
    with recording(path) as process:
        while not Path("game/up").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0, process.stderr.read()
    flight, before = lander.load("flights/a.parquet"), files_in("game")
    assert (flight.outcome, flight.row(0)["best"]) == ("STOPPED", 41)
    assert np.ptp(np.diff(flight.arrays["t"])) > 0.001
    assert lander.verify("flights", game=path).passed
    assert (files_in("game"), Path("game/best.txt").read_text()) == (before, "42")


@needs_pygame
@pytest.mark.parametrize(
    ("fault", "words"), [("1 / 0", "ZeroDivisionError"), ("__import__('os')._exit(3)", "status 3")]
)
def test_a_crash_of_the_game_keeps_what_was_played(fault, words):
    with recording(path := game("py", f"if y > 70: {fault}")) as process:
        assert (process.wait(60), words in process.stderr.read()) == (2, True)
    assert 70 < lander.load("flights/a.parquet").row(-1)["y"] < 250
    assert lander.verify("flights", game=path).passed


@needs_browser
def test_another_browsers_arithmetic_is_named_and_its_recording_can_be_used():
    from playwright.sync_api import sync_playwright

    # As Firefox and WebKit were seen to: another last digit, the language C, and no last message.
    other = """{ const sin = Math.sin; Math.sin = (x) => sin(x) * (1 + 2 ** -52); }
        Object.defineProperty(Navigator.prototype, "language", { get: () => "C" });
        addEventListener("pagehide", (event) => event.stopImmediatePropagation());"""
    path = game("html", more="wave: Math.sin(y), language: navigator.language")
    with recording(path, "--no-open") as process, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.add_init_script(other)
        page.goto(process.stdout.readline().strip())
        assert "CRASHED" in process.stdout.readline()
        browser.close()
        assert process.wait(60) == 1
        said = process.stdout.read()
    assert "in wave" in said and "since the browser" in said and "(Math.sin)" in said
    assert lander.accept("flights", game=path).passed
    assert lander.verify("flights", game=path).counts["identical"] == 1
    assert lander.load("flights/a.parquet").row(0)["language"] == "C"
