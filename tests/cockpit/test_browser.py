"""The page in headless Chromium, with real key, touch and mouse events."""

import json
from itertools import combinations
from pathlib import Path

import pytest
from playwright.sync_api import expect

import lander_cli as lander
from tests.cockpit.visiting import (
    cockpit,
    fly_on,
    forwarded,
    in_phase,
    labels,
    on_screen,
    saved_by,
    stretches,
    touch,
)
from tests.support import write

SMALL = "--size", "320x180"


def test_keys_touch_pause_and_a_restart_with_a_key_held(page, cli):
    high = ["--set", "start.y=2000", "--set", "start.fuel=100", "--set", "start.vx=0"]
    with cockpit("apollo11", "-o", "mine.parquet", *SMALL, *high) as process:
        page.goto(process.address)
        in_phase(page, "ready")
        page.keyboard.down("KeyW")
        in_phase(page, "flying")
        fly_on(page)
        page.keyboard.press("Backspace")
        in_phase(page, "ready")
        page.keyboard.down("KeyW")  # still held, so it repeats
        page.click("#start")
        fly_on(page)

        page.keyboard.up("KeyW")
        page.keyboard.down("Space")
        fly_on(page)
        page.keyboard.press("KeyP")
        in_phase(page, "paused")
        page.keyboard.press("Enter")
        in_phase(page, "flying")
        fly_on(page)
        page.keyboard.up("Space")

        touch(page, "Turn left")
        fly_on(page)
        touch(page, "Turn left", "Fire")
        fly_on(page)
        page.keyboard.down("ArrowUp")
        touch(page)
        fly_on(page)
        page.evaluate("dispatchEvent(new Event('blur'))")
        fly_on(page)
        page.keyboard.down("ArrowRight")
        fly_on(page)
        page.close()
        flight = saved_by(process)
    expected = [(0, 0), (1, 0), (0, 0), (0, -1), (1, -1), (1, 0), (0, 0), (0, 1)]
    assert stretches(flight, "throttle", "turn") == expected
    assert cli("verify", "mine.parquet", "--json").json["counts"]["identical"] == 1


def test_a_refused_value_does_not_start_a_flight(page):
    with cockpit("apollo11", *SMALL) as process:
        page.goto(process.address)
        gravity = page.get_by_role("spinbutton", name="gravity")
        gravity.fill("-1")
        page.click("#start")
        expect(page.locator("#notice")).to_contain_text("physics.gravity")
        page.wait_for_timeout(300)
        in_phase(page, "ready")
        gravity.fill("2")
        page.click("#start")
        fly_on(page)
        page.click("#finish")
        assert saved_by(process).mission.physics.gravity == 2


def test_the_keyboard_alone_and_keyups_that_never_come(page):
    with cockpit("apollo11", *SMALL, "--set", "start.y=2000") as process:
        page.goto(process.address)
        in_phase(page, "ready")
        slider = page.get_by_role("slider", name="gravity")
        slider.focus()
        for _ in range(20):  # faster than Python answers
            page.keyboard.press("ArrowLeft")
        assert slider.input_value() == "0.4"
        page.keyboard.press("Escape")
        assert page.evaluate("document.activeElement.tagName") == "BODY"
        page.press("#start", "Space")
        in_phase(page, "flying")
        fly_on(page)
        page.keyboard.down("Space")  # with the focus still on the button
        fly_on(page)
        page.keyboard.up("Space")
        fly_on(page)
        page.keyboard.press("Enter")
        in_phase(page, "paused")
        page.keyboard.down("KeyA")
        page.keyboard.press("Enter")
        fly_on(page)
        page.keyboard.press("Meta")
        fly_on(page)
        page.keyboard.down("KeyD")
        fly_on(page)
        page.dispatch_event("h1", "contextmenu")
        fly_on(page)
        page.close()
        flight = saved_by(process)
    expected = [(0, 0), (1, 0), (0, 0), (0, -1), (0, 0), (0, 1), (0, 0)]
    assert stretches(flight, "throttle", "turn") == expected


def test_tuning_a_verdict_and_the_users_words_as_text(page):
    name = "<img src=x onerror=alert(1)>"
    write("m.toml", f'name = "{name}"\nstart.y = 1.6\nterrain.points = [[0, 0], [400, 0]]')
    with cockpit("m.toml", "-o", "mine.parquet", *SMALL) as process:
        page.goto(process.address)
        page.get_by_role("spinbutton", name="gravity").fill("25")
        page.keyboard.press("Enter")
        page.get_by_role("slider", name="max tilt").press("End")
        page.click("#save")
        page.wait_for_selector("#config:has-text('_mine-tuning.toml')")
        page.keyboard.press("Enter")
        in_phase(page, "ended")
        assert page.inner_text("h1") == name
        assert page.inner_text("#attempts").startswith(
            "CRASHED after 0.08 s, saved as mine.parquet"
        )
        page.click("#finish")
        assert process.wait(30) == 0
    tuned = lander.load_mission("m.toml", config="_mine-tuning.toml")
    assert (tuned.physics.gravity, tuned.limits.max_tilt) == (25, 80)
    assert lander.load("mine.parquet").mission == tuned


def test_the_paddle_and_the_pointer_at_a_phones_width(page, monkeypatch):
    monkeypatch.setenv("LANDER_JIT", "0")
    page.set_viewport_size({"width": 360, "height": 740})
    with cockpit("paddle", "--set", "physics.gravity=0", "--set", "body.0.vy=0") as process:
        page.goto(process.address)
        page.wait_for_selector("canvas[height='750']")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        touch(page, "Right")
        fly_on(page)
        touch(page)
        page.hover("canvas")
        page.mouse.down()
        fly_on(page)
        page.mouse.up()
        fly_on(page)
        page.reload()
        in_phase(page, "ready")
        flight = saved_by(process)
    assert [s for s in stretches(flight, "move", "push") if any(s)] == [(1, 0), (0, 1)]
    assert flight.outline["push_x"].max() == pytest.approx(400, abs=3)
    assert lander.verify([flight]).counts["identical"] == 1


def test_a_number_that_was_only_typed_is_the_one_that_flies(page):
    with cockpit("apollo11", *SMALL, "--set", "start.y=2000") as process:
        page.goto(process.address)
        gravity = page.get_by_role("spinbutton", name="gravity")
        for _ in range(2):  # the same refusal again must also put the number back
            gravity.fill("-3")
            page.keyboard.press("Enter")
            expect(gravity).to_have_value("1.62")
            expect(page.locator("#notice")).to_contain_text("physics.gravity")
            on_screen(page, "#notice")
            page.click("#dismiss")
        gravity.select_text()
        page.keyboard.type("9.8")
        touch(page, "Fire")
        in_phase(page, "flying")
        fly_on(page)
        touch(page)
        page.keyboard.down("ArrowUp")
        page.keyboard.down("ArrowLeft")
        fly_on(page)
        assert gravity.input_value() == "9.8"

        gravity.fill("5")  # in flight
        in_phase(page, "paused")
        expect(page.locator("#retuned")).to_be_hidden()
        page.click("#start")
        expect(page.locator("#retuned")).to_be_visible()
        page.click("#finish")
        flight = saved_by(process)
    assert flight.mission.physics.gravity == 9.8
    assert (1, -1) in stretches(flight, "throttle", "turn")


def test_inertia_and_side_thrust_can_be_tuned_in_and_flown_by_key_and_touch(page):
    with cockpit("apollo11", *SMALL, "--set", "start.y=2000") as process:
        page.goto(process.address)
        in_phase(page, "ready")
        assert "Slide left" not in labels(page)
        for name, value in ("turn accel", "40"), ("side accel", "2"), ("drag", "0.1"):
            page.get_by_role("spinbutton", name=name).fill(value)
        page.keyboard.press("Enter")
        page.get_by_role("slider", name="wind").press("Home")  # it came with the drag
        expect(page.locator("#notes")).to_contain_text("wind")
        page.get_by_role("spinbutton", name="max tilt").fill("20")
        touch(page, "Slide left", "Turn right")  # the goal changes, and the buttons are made anew
        fly_on(page)
        touch(page)
        fly_on(page)
        page.keyboard.down("KeyX")
        fly_on(page)
        page.close()
        flight = saved_by(process)
    flown = stretches(flight, "strafe", "turn")
    assert ((-1, 1) in flown, flown[-2:]) == (True, [(0, 0), (1, 0)])
    assert flight.mission.physics.wind == -100
    assert flight.row(-1)["spin"] == pytest.approx(40 * flight.arrays["turn"][:-1].sum() / 60)


def test_the_rover_has_every_control_on_touch_and_fits_every_window(page):
    with cockpit("racer") as process:
        page.goto(process.address)
        expect(page.locator("#banner")).to_contain_text("Drive through 11 waypoints")
        assert labels(page) == ["Left", "Right", "Drive", "Brake", "Reverse", "Handbrake"]
        for width, height in (1366, 650), (768, 1024), (360, 560), (568, 300), (844, 340):
            page.set_viewport_size({"width": width, "height": height})
            shape = "690" if height == 560 else "960"
            expect(page.locator("canvas")).to_have_attribute("width", shape)
            picture, *buttons = on_screen(page, "canvas") + on_screen(page, "main button")
            assert min(picture["width"], picture["height"]) > 150
            assert picture["width"] / picture["height"] == pytest.approx(
                690 / 750 if height == 560 else 16 / 9, rel=0.01
            )
            assert all(min(b["width"], b["height"]) >= 44 for b in on_screen(page, ".thumb button"))
            assert not any(overlap(*pair) for pair in combinations([picture, *buttons], 2))
            assert page.evaluate("document.documentElement.scrollWidth") == width
        for pressed in ["Drive"], ["Brake"], ["Reverse"], ["Left", "Handbrake"]:
            touch(page, *pressed)
            fly_on(page)
            touch(page)
        page.click("#finish")
        flight = saved_by(process)
    flown = set(stretches(flight, "throttle", "brake", "steer", "handbrake"))
    assert flown >= {(1, 0, 0, 0), (0, 1, 0, 0), (-1, 0, 0, 0), (0, 0, -1, 1)}


def overlap(a, b):
    sides = ("x", "width"), ("y", "height")
    return all(a[at] < b[at] + b[size] and b[at] < a[at] + a[size] for at, size in sides)


def test_finish_explains_a_failed_save_in_view_and_then_lists_every_file(page):
    page.set_viewport_size({"width": 360, "height": 560})
    with cockpit("apollo11", "-o", "out/x.parquet", "--set", "start.y=2000", "--json") as process:
        page.goto(process.address)
        page.click("#save")
        expect(page.locator("#config")).to_contain_text("_x-tuning.toml")
        Path("out").rename("kept")
        write("out", "in the way")
        page.click("#start")
        in_phase(page, "flying")
        fly_on(page)
        page.click("#finish")
        expect(page.locator("#notice")).to_contain_text("cannot be written")
        expect(page.locator("#attempts")).to_contain_text("not saved yet")
        for scrolled in (0, 2000):
            page.evaluate(f"scrollTo(0, {scrolled})")
            on_screen(page, "#notice")
        Path("out").unlink()
        page.keyboard.down("Space")
        fly_on(page)
        page.click("#finish")
        in_phase(page, "closed")
        out, err = process.communicate(timeout=30)
    first, second, config = (
        str(Path("out", n)) for n in ("x.parquet", "x-2.parquet", "_x-tuning.toml")
    )
    assert page.inner_text("#banner").endswith(f"Saved {first}, {second}")
    assert [second in line for line in page.locator("#attempts li").all_inner_texts()] == [1, 0]
    assert page.is_hidden("#alert")
    assert (json.loads(out)["configs"], f"wrote {config}" in err) == ([config], True)
    assert lander.load_mission("apollo11", config="kept/_x-tuning.toml").start.y == 2000


def test_a_forwarded_port_and_many_cookies_and_a_saved_line_that_clears(page):
    with cockpit("apollo11", *SMALL) as process, forwarded(process.address) as address:
        cookies = [{"name": f"c{k}", "value": "x" * 4000, "url": address} for k in range(20)]
        page.context.add_cookies(cookies)
        page.goto(address)
        in_phase(page, "ready")
        box = page.locator("#tuning input[type=number]").first
        box.fill("2"), box.press("Enter")
        page.click("#save")
        expect(page.locator("#config")).to_contain_text("Saved")
        box.fill("3"), box.press("Enter")
        expect(page.locator("#config")).to_be_empty()
        page.context.clear_cookies()


def test_the_goal_and_the_result_of_a_bounce_with_rules_and_a_score(page):
    rules = 'score = "fuel - 58"\nlimits.always.high = "y > 1.6"\nlimits.at_end.quick = "t < 9"\n'
    scene = "start.y = 1.7\nlegs.restitution = 0.3\nterrain.points = [[0, 0], [400, 0]]"
    with cockpit(write("m.toml", rules + scene), *SMALL) as process:
        page.goto(process.address)
        in_phase(page, "ready")
        terms = page.locator("#terms li").all_inner_texts()
        assert {"Vertical speed under 2 m/s", "Tilt under 10°", "Always: y > 1.6 (high)"} < {*terms}
        assert terms[-1].endswith("fuel - 58")
        assert all(word in page.inner_text("#notes") for word in ("metres", "red"))
        page.keyboard.press("Enter")
        in_phase(page, "ended")
        flight = saved_by(process)
        assert "score 42, saved as m.parquet" in page.inner_text("#latest")
        assert page.locator("#attempts small .bad").inner_text().startswith("high broken")
        assert "quick kept (t < 9)" in page.inner_text("#attempts")
    assert flight.outcome == "LANDED"
    assert [event.name for event in flight.events].count("contact") > 1


def test_a_scene_without_a_paddle_offers_only_the_pointer(page, monkeypatch):
    monkeypatch.setenv("LANDER_JIT", "0")
    with cockpit("ball-pit", *SMALL, "--set", "fill.0.count=3") as process:
        page.goto(process.address)
        expect(page.locator("#banner")).to_contain_text("Press the picture")
        assert (labels(page), "min hits" in page.inner_text("aside")) == ([], False)
        assert "max overlap" in page.inner_text("#sliders")
