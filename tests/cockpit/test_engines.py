"""`fly --engine`, in a real browser."""

import shutil
import signal
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import lander_cli as lander
from lander_cli.backends.engines.engine import Engine
from lander_cli.cockpit.attempt import Attempt, scene_of
from lander_cli.cockpit.buttons import working_keys
from lander_cli.flight.engine_kind import engine_kind
from lander_cli.flight.standard_view import standard_view
from tests.cockpit.visiting import cockpit, fly_on, in_phase, labels, saved_by, stretches, touch
from tests.engines.games import game
from tests.support import ROOT, write

MISSION = "engine_protocol = 2\nparams = {height = 900, hard = true, level = 'cave'}"


def test_a_game_with_controls_of_its_own_and_few_columns(page):
    engine = game("controls |= {'horn': [0, 2], 'tilt': [-3, 3]}")
    with cockpit(write("m.toml", MISSION), "--engine", engine) as process:
        page.goto(process.address)
        expect(page.locator("#banner")).to_contain_text("game's own rules")
        assert labels(page)[:4] == ["Slide left", "Slide right", "Tilt -3", "Tilt 3"]
        assert [text.strip() for text in page.locator("label").all_inner_texts()] == [
            "height",
            "hard",
        ]
        page.uncheck("#sliders [type=checkbox]")
        touch(page, "Horn 2")
        fly_on(page)
        touch(page)
        page.keyboard.down("ArrowLeft")
        page.keyboard.down("KeyX")
        fly_on(page)
        page.click("#finish")
        flight = saved_by(process)
    assert {(2, 0, 0), (0, -3, 1)} <= set(stretches(flight, "horn", "tilt", "strafe"))
    assert flight.mission.params["hard"] is False
    assert lander.verify([flight], engine=engine).counts["identical"] == 1


def test_an_engine_that_dies_is_explained_and_can_be_tried_again(page):
    dying = "def edit(row):\n if params['height'] < 0 or frame == 3: sys.exit('boom')\n return row"
    engine = game(dying)
    with cockpit(write("m.toml", MISSION), "--engine", engine, "--size", "320x180") as process:
        page.goto(process.address)
        height = page.get_by_role("spinbutton", name="height")
        for value, phase in ("-1", "failed"), ("0.01", "ready"):
            height.fill(value)
            page.keyboard.press("Enter")
            in_phase(page, phase)
        page.keyboard.press("Enter")
        in_phase(page, "failed")
        assert "boom" in page.inner_text("#notice")
        write("change-0.txt", "")  # mended
        page.click("#start")
        in_phase(page, "ready")
        page.keyboard.press("Enter")
        in_phase(page, "ended")
        assert page.inner_text("#latest").startswith("LANDED")
        assert page.locator("#attempts .bad").count() == 0
        page.click("#finish")
        assert (process.wait(30), process.stderr.read().count("boom")) == (0, 2)


@pytest.mark.parametrize("fault", ["sys.exit('boom')", "time.sleep(99)"], ids=["dies", "hangs"])
def test_what_was_flown_until_an_engine_failed_is_saved(page, fault):
    engine = game(f"def edit(row):\n if frame == 30: {fault}\n return row")
    with cockpit(write("m.toml", MISSION), "--engine", engine, "--size", "320x180") as process:
        page.goto(process.address)
        in_phase(page, "ready")
        page.keyboard.down("ArrowUp")
        in_phase(page, "failed")
        assert ("boom" if "boom" in fault else "within 1.5 s") in page.inner_text("#notice")
        flight = lander.load("m.parquet")
    assert (flight.outcome, len(flight), flight.arrays["throttle"].max()) == ("STOPPED", 30, 1)
    assert lander.verify("m.parquet", engine=game()).counts["identical"] == 1


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_ctrl_c_is_obeyed_while_an_engine_hangs_at_a_start(page):
    engine = game(
        "def edit(row):\n if params['height'] < 0: open('hung', 'w'); time.sleep(99)\n return row"
    )
    with cockpit(write("m.toml", MISSION), "--engine", engine, "--size", "320x180") as process:
        page.goto(process.address)
        page.get_by_role("spinbutton", name="height").fill("-1")
        page.keyboard.press("Enter")
        while not Path("hung").exists():
            page.wait_for_timeout(50)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130  # long before the engine's timeout


@pytest.mark.parametrize("example", ["engine.js", "gymnasium/engine.py"])
def test_the_example_engines(page, example):
    if example.endswith(".js"):
        program = shutil.which("node") or pytest.skip("needs Node.js")
        mission = "apollo11", "--engine-protocol", "2"
    else:
        pytest.importorskip("Box2D")
        program, mission = sys.executable, [ROOT / "examples/gymnasium/episode.toml"]
    engine = f'"{program}" "{ROOT / "examples" / example}"'
    with cockpit(*mission, "--engine", engine, "--size", "320x180") as process:
        page.goto(process.address)
        in_phase(page, "ready")
        touch(page, "Fire", "Turn right")
        fly_on(page)
        touch(page)
        page.click("#finish")
        flight = saved_by(process)
    assert (1, 1) in stretches(flight, "throttle", "turn")
    assert lander.verify([flight], engine=engine).counts["identical"] == 1


def test_the_ground_is_drawn_where_a_game_without_terrain_has_it():
    mission, engine = lander.load_mission(write("m.toml", MISSION)), Engine.of(game(), 60)
    try:
        scene, start = scene_of(mission, engine), Attempt(mission, engine).lately()
    finally:
        engine.close()
    drawn = standard_view(start, like=standard_view(scene)).mission
    # It strikes y = 0 at 60 m/s, a metre a frame, and its feet are 1.5 m below its centre.
    assert -2.5 <= drawn.ground_height(0) <= -1.5


def test_keys_stay_within_what_an_engine_can_do():
    mission = lander.load_mission(write("m.toml", MISSION + "\nkeys.ArrowUp = {}"))
    kind = engine_kind("lander", (), (("turn", 0, 1), ("burn", 0, 1)))
    turn = {"turn": 1}
    assert working_keys(kind, mission) == {"ArrowRight": turn, "KeyD": turn, "Space": {"burn": 1}}
