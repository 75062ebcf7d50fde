"""The page in headless Chromium, with real key, touch and mouse events."""

from itertools import groupby

import pytest

import lander_cli as lander
from tests.cockpit.visiting import CHROMIUM, NO_BROWSER, chromium, cockpit, in_phase
from tests.support import write

pytestmark = pytest.mark.skipif(not CHROMIUM, reason=NO_BROWSER)

COUNT_PICTURES = """
window.pictures = 0;
const { prototype } = ImageBitmapRenderingContext, transfer = prototype.transferFromImageBitmap;
prototype.transferFromImageBitmap = function (bitmap) { transfer.call(this, bitmap); pictures++; };
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(has_touch=True), []
    page.add_init_script(COUNT_PICTURES)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))
    yield page
    page.close()
    assert not faults


def fly_on(page):
    """More pictures than can be on their way, so some were made after all that went before."""
    page.evaluate(
        """async () => {
          const enough = pictures + 8;
          while (pictures < enough) await new Promise((go) => setTimeout(go, 5));
        }"""
    )


def touch(page, *buttons):
    """Put a finger on each of these buttons, or lift them all."""
    boxes = [page.locator(button).bounding_box() for button in buttons]
    points = [{"x": b["x"] + 20, "y": b["y"] + 20, "id": i} for i, b in enumerate(boxes)]
    if not hasattr(page, "devtools"):
        page.devtools = page.context.new_cdp_session(page)
    event = {"type": "touchStart" if buttons else "touchEnd", "touchPoints": points}
    page.devtools.send("Input.dispatchTouchEvent", event)


def saved_by(process):
    path = next(line for line in process.stdout if line.startswith("wrote "))[6:].strip()
    return lander.load(path)


def stretches(flight, *controls):
    """Each setting of these controls, in turn."""
    rows = zip(*(flight.outline[name].tolist() for name in controls), strict=True)
    return [held for held, _ in groupby(rows)]


def test_keys_touch_pause_and_a_restart_with_a_key_held(page, cli):
    high = ["--set", "start.y=2000", "--set", "start.fuel=100", "--set", "start.vx=0"]
    with cockpit("apollo11", "-o", "mine.parquet", "--size", "320x180", *high) as process:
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

        touch(page, "#left")
        fly_on(page)
        touch(page, "#left", "#fire")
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


def test_the_keyboard_alone_and_keyups_that_never_come(page):
    with cockpit("apollo11", "--size", "320x180", "--set", "start.y=2000") as process:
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
    with cockpit("m.toml", "-o", "mine.parquet", "--size", "320x180") as process:
        page.goto(process.address)
        page.get_by_role("spinbutton", name="gravity").fill("25")
        page.keyboard.press("Enter")
        page.get_by_role("slider", name="max tilt").press("End")
        page.click("#save")
        page.wait_for_selector("#notice:has-text('_mine-tuning.toml')")
        page.keyboard.press("Enter")
        in_phase(page, "ended")
        assert page.inner_text("h1") == name
        assert page.inner_text("#attempts").startswith(
            "CRASHED after 0.08 s, saved as mine.parquet"
        )
        page.click("#finish")
        assert process.wait(30) == 0
    tune_plan = lander.load_mission("m.toml", config="_mine-tuning.toml")
    assert (tune_plan.physics.gravity, tune_plan.limits.max_tilt) == (25, 80)
    assert lander.load("mine.parquet").mission == tune_plan


def test_the_paddle_and_the_pointer_at_a_phones_width(page, monkeypatch):
    monkeypatch.setenv("LANDER_JIT", "0")
    page.set_viewport_size({"width": 360, "height": 740})
    with cockpit("paddle", "--set", "physics.gravity=0", "--set", "body.0.vy=0") as process:
        page.goto(process.address)
        page.wait_for_selector("canvas[height='750']")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        touch(page, "#right")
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
