"""The player, the report and `review`, in a real browser."""

import re
import signal
from functools import partial
from pathlib import Path

import pytest

import lander_cli as lander
from lander_cli.backends import open_backend
from lander_cli.errors import LanderError
from lander_cli.reports import page as report_page
from lander_cli.reviewer import desk
from tests.cockpit.visiting import CHROMIUM, NO_BROWSER, chromium, post, serving
from tests.support import ROOT, fly, write

pytestmark = pytest.mark.skipif(not CHROMIUM, reason=NO_BROWSER)
HEAVY = "--set", "physics.gravity=1.7"


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    faults, pages = [], []

    def opened(where, width=1280):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 844}))
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto(where if "://" in where else Path(where).resolve().as_uri())
        page.wait_for_selector("#clock:has-text('frame')")
        return page

    yield opened
    for page in pages:
        page.close()
    assert faults == []


def readings(page):
    """Return each column's texts, one for each flight."""
    read = (
        "rows => rows.map(r => [r.dataset.column, [...r.cells].slice(1).map(c => c.textContent)])"
    )
    return dict(page.eval_on_selector_all("#values [data-column]", read))


def assert_shows(page, frame, *flights):
    shown = readings(page)
    for at, flight in enumerate(flights):
        for name, value in flight.row(frame).items():
            assert type(value)(shown[name][at]) == value, name


def three_flights():
    """From 2.5 m, a fall of 1 m ends at 1.80 m/s, or 1.84 under 1.7. From 2.7: 1.97, or 2.02."""
    for name, y in (("a", 2.3), ("b", 2.5), ("c", 2.7)):
        fly(start__y=y).save(f"f/{name}.parquet")


@pytest.mark.parametrize("width", [390, 1280])
def test_step_to_the_difference_read_the_values_and_accept_one_of_three(visit, cli, width):
    three_flights()
    with serving("review", "f", *HEAVY) as process:
        page = visit(process.address, width)
        assert page.input_value("#flights") == "f/c.parquet"  # the landing that broke
        for first in (".cause", "pre", "#diagram"):
            box = page.locator(first).first.bounding_box()
            assert box["y"] + box["height"] <= 844
        assert page.evaluate("document.documentElement.scrollWidth") <= width

        page.select_option("#flights", "f/b.parquet")
        page.wait_for_selector(".shown[data-path='f/b.parquet']", state="attached")
        page.click("#difference")
        flights = lander.load("f/b.parquet"), fly(start__y=2.5, physics__gravity=1.7)
        assert_shows(page, 1, *flights)
        page.keyboard.press("ArrowRight")
        page.click("#on")
        assert_shows(page, 3, *flights)
        page.wait_for_url(re.compile("#flight=f%2Fb.parquet&frame=3$"))
        assert_shows(visit(page.url, width), 3, *flights)

        page.click("#accept")
        page.wait_for_selector("#notice:has-text('Accepted 1. Left on this page: 2.')")
        process.send_signal(signal.SIGINT)
        assert (process.wait(), "1 flipped, 1 drifted" in process.stdout.read()) == (1, True)
    assert lander.load("f/b.parquet").hash == flights[1].hash
    results = cli("verify", "f", *HEAVY, "--json").json["results"]
    assert [r["path"] for r in results if not r["passed"]] == ["f/c.parquet", "f/a.parquet"]


def test_a_cause_is_accepted_at_once_but_a_new_outcome_only_when_confirmed(visit):
    three_flights()
    with serving("review", "f", *HEAVY) as process:
        page = visit(process.address)
        for answer, left, outcome in (
            ("Cancel", 1, "LANDED"),
            ("the new outcome", 0, "CRASHED"),
        ):
            page.click(".cause .accept")
            page.wait_for_selector("dialog li:has-text('LANDED → CRASHED')")
            page.click(f"dialog button:has-text('{answer}')")
            page.wait_for_selector("#notice:has-text('page: 1')" if left else "h1.passed")
            assert lander.load("f/c.parquet").outcome == outcome
    assert lander.verify("f").passed


def test_it_writes_only_what_was_shown_and_only_for_its_own_page():
    mission = "[start]\ny = 30\n[physics]\ngravity = {}\n"
    for name in "ab":
        write(f"f/{name}.toml", mission.format(1.62))
    lander.accept("f")
    for name in "ab":
        write(f"f/{name}.toml", mission.format(1.7))
    stored = Path("f/a.parquet").read_bytes()
    with serving("review", "f") as process:
        address, a = process.address, ["f/a.parquet"]
        assert post(f"{address}x", a) == 403
        assert post(address, a, Origin="http://localhost:1") == 403
        assert post(address, a, Origin="http://other.test", Host="other.test") == 403
        assert list(post(address, a, edition=0)) == a
        write("f/a.toml", mission.format(1.8))
        refusals = post(address, [*a, "f/b.parquet", "elsewhere.parquet"])
    assert sorted(refusals) == ["elsewhere.parquet", *a]
    assert "sources have changed" in refusals["f/a.parquet"]
    assert Path("f/a.parquet").read_bytes() == stored
    assert lander.load("f/b.parquet").mission.physics.gravity == 1.7


def test_a_new_outcome_is_refused_without_its_confirmation():
    three_flights()
    with serving("review", "f", *HEAVY) as process:
        assert "not confirmed" in post(process.address, ["f/c.parquet"])["f/c.parquet"]
    assert lander.load("f/c.parquet").outcome == "LANDED"


def test_a_thinned_flight_keeps_its_difference_and_its_end_and_says_so(visit, monkeypatch):
    monkeypatch.setattr(report_page, "MAX_MEGABYTES", 0.05)
    (stored := fly(start__y=300)).save("f/a.parquet")
    lander.write_report(lander.verify("f", overrides=HEAVY[1]), html="p.html")
    page, today = visit("p.html"), fly(start__y=300, physics__gravity=1.7)
    assert f"of {len(stored) + len(today):,} frames" in page.inner_text("#thinned")
    for key in ("ArrowLeft", "ArrowLeft"):
        page.keyboard.press(key)
    assert {int(text) for text in readings(page)["frame"]} <= {len(today) - 2, len(today) - 3}
    for key in ("d", "ArrowRight"):
        page.keyboard.press(key)
    assert_shows(page, 2, stored, today)


@pytest.mark.parametrize("name", ["apollo11", "lrv", "ball-pit"])
def test_a_page_for_one_flight_of_each_kind(visit, cli, name):
    flight = lander.load(source := ROOT / f"replays/{name}.parquet")
    assert cli("render", source, "-o", "p.html", "--title", "</title><b>=").status == 0
    page = visit("p.html")
    assert page.inner_text("h1") == page.title() == "</title><b>="
    page.keyboard.press("End")
    key = "body[0].y" if flight.kind.several_rows else "y"
    assert float(readings(page)[key][0]) == flight.rows_of(-1)["y"][0]
    page.keyboard.press("s")
    page.wait_for_selector("#play:has-text('Pause')")
    assert page.input_value("#speed") == "0.25"
    assert "--fps: cannot take effect" in cli("render", source, "-o", "p.html", "--fps", 9).err


def test_a_game_shows_its_keys_and_a_notebook_shows_the_page(visit, browser):
    flight = lander.load(ROOT / "examples/games/pygame/flights/landing.parquet")
    burning = int((flight.arrays["fuel"][1:] < flight.arrays["fuel"][:-1]).argmax()) + 1
    (clip := lander.player(flight)).save("p.html")
    page = visit(f"{Path('p.html').resolve().as_uri()}#frame={burning}")
    assert "ArrowUp" in readings(page)["keys held"][0]
    page.keyboard.press("ArrowLeft")
    assert "ArrowUp" not in readings(page)["keys held"][0]
    page.goto(write("notebook.html", clip._repr_html_()).resolve().as_uri())
    assert "LANDED" in page.frame_locator("iframe").locator("#verdicts li").inner_text()


def test_every_command_is_seen_on_a_phone(visit, cli):
    three_flights()
    cli("verify", "f", *HEAVY, "--html", "r.html")
    advice = visit("r.html", 390).locator("section", has_text="What to do")
    assert advice.locator("pre").count() == 2
    assert advice.evaluate("box => box.scrollHeight <= box.clientHeight")


def test_a_ghost_of_the_same_name_at_another_rate_and_its_address(visit):
    lander.run("hop").save("hop.parquet")
    lander.render(lander.run("hop", overrides={"sim.rate": 7}), "p.html", ghost="hop.parquet")
    page = visit("p.html")
    assert page.locator("#verdicts li").count() == 2
    for _ in range(5):
        page.keyboard.press("Shift+ArrowRight")
    page.wait_for_url(re.compile(f"frame={page.inner_text('#clock').split()[1]}"))
    assert visit(page.url).inner_text("#clock") == page.inner_text("#clock")


def test_a_flight_waits_for_the_one_whose_controls_it_flies():
    write("f/a.toml", 'base = "hop"\n')
    write("f/b.toml", 'inputs = "a.parquet"\nexpect = "CRASHED"\n')
    lander.accept("f")
    with serving("review", "f", *HEAVY) as process:
        refusals = post(process.address, ["f/a.parquet", "f/b.parquet"], flips=True)
    assert refusals == {"f/b.parquet": "Accept f/a.parquet first, whose controls it flies."}


def test_a_flight_is_accepted_after_the_sweep_that_shares_its_mission(visit, cli):
    write("f/a.toml", "start = {x = 50, y = 2.5}\nterrain.points = [[0, 0], [100, 0]]\n")
    lander.accept("f")
    cli("sweep", "f/a.toml", "-n", 2, "--vary", "start.vx=uniform(0,0.1)", "-o", "f/s.parquet")
    with serving("review", "f", *HEAVY) as process:
        refusals = post(process.address, ["f/a.parquet", "f/s.parquet"])
        assert list(refusals) == ["f/a.parquet"]
        assert "f/s.parquet stale. Accept that one first" in refusals["f/a.parquet"]
        page = visit(process.address)
        assert post(process.address, ["f/a.parquet"], edition=2) == {}
    page.keyboard.press("End")  # the heavier fall ends first
    assert page.locator("#values th:has(small:visible:text('(ended)'))").all_inner_texts() == [
        "today (ended)"
    ]
    assert lander.load("f/a.parquet").mission.physics.gravity == 1.7
    assert lander.verify("f").passed


def test_an_edited_mission_is_shown_with_the_setting_that_would_be_accepted():
    mission = "start = {{x = {}, y = 2.7}}\nterrain.points = [[0, 0], [100, 0]]\n"
    write("f/a.toml", mission.format(50))
    lander.accept("f")
    write("f/a.toml", mission.format(51))
    report = lander.verify("f", overrides=HEAVY[1])
    assert (report.results[0].stored_outcome, report.results[0].outcome) == ("LANDED", "CRASHED")
    assert {cause.key for cause in report.causes} == {"start.x", "physics.gravity"}


def test_a_mission_is_put_back_if_its_accepted_flight_cannot_be_written(tmp_path, monkeypatch):
    def full(*_):
        raise LanderError("cannot be written (No space left on device)")

    before = write("f/a.toml", "start.y = 30\n").read_bytes()
    lander.accept("f")
    verify = partial(lander.verify, "f", overrides=HEAVY[1])
    (at := desk.Desk(verify, open_backend, tmp_path / "aside", 1, None)).page()
    monkeypatch.setattr(desk, "write_bytes", full)
    assert "No space" in at.accept(1, ["f/a.parquet"], True)["f/a.parquet"]
    assert Path("f/a.toml").read_bytes() == before


def test_a_diff_names_its_sides_and_a_hole_in_a_log_is_not_drawn(visit, cli):
    rows = (f"{n / 10},{81 - 0.81 * (n / 10) ** 2}\n" for n in range(101) if not 30 < n < 60)
    assert (
        cli("import", write("log.csv", f"t,y\n{''.join(rows)}"), "-o", "new/a.parquet").status == 0
    )
    fly(start__y=60).save("old/a.parquet")
    cli("diff", "old", "new", "--html", "p.html")
    assert visit("p.html").locator("#verdicts b").all_inner_texts() == ["old", "new"]
    for name, drawn in ("new", False), ("old", True):
        lander.render(f"{name}/a.parquet", f"{name}.html")
        ink = """c => c.getContext("2d").getImageData(0.45 * c.width, 20, 1, c.height - 20).data"""
        chart = visit(f"{name}.html").locator("#charts canvas").first
        assert chart.evaluate(f"{ink}.some(Boolean)") == drawn
