"""A page is played with real events. Each change to how it takes them is felt, or it is not."""

import shutil
from contextlib import closing

import pytest

import lander_cli as lander
from lander_cli.backends.games.game import Game
from lander_cli.backends.games.program import GameProgram
from tests.games.support import needs_browser, recording
from tests.support import write

pytestmark = needs_browser

PAGE = """<!doctype html><style>.on { animation: glow 50ms } @keyframes glow { to { color: red } }
</style><p><button id=go>Start</button> <button>Shield</button> <input></p>
<canvas tabindex=0 style="width: 300px; touch-action: none"></canvas><script>
const [start, shield] = document.querySelectorAll("button");
const field = document.querySelector("input");
const canvas = document.querySelector("canvas"), p = document.querySelector("p");
let s = {};
start.onclick = () => {
  s = { x: 0, y: 0, shields: 0, ended: 0, taps: 0, typed: "" }; canvas.focus() };
shield.onclick = () => { s.shields++; p.className = "on" };
p.onanimationend = () => s.ended++;
canvas.onkeydown = () => s.y++;
canvas.onmousedown = (e) => { s.x = e.offsetX };
canvas.onpointerdown = (e) => canvas.setPointerCapture(e.pointerId);
canvas.onpointermove = (e) => { if (e.buttons) s[e.pointerType] = e.clientX };
canvas.onclick = () => s.taps++;
field.oninput = () => (s.typed = field.value);
onkeydown = (e) => { if (e.key === " ") e.preventDefault();
  if (e.key === "q") s.outcome = "LANDED" };
window.landerState = () => (s.y >= 0 ? s : null);
// MORE
</script>"""
UNFELT = [
    ("id=go", "id=play"),
    ("<button>Shield", "<br hidden><button>Shield"),
    ("Shield<", "Armour<"),
    ("color: red", "color: blue"),
]
FELT = [
    ("; canvas.focus()", ""),
    ("tabindex=0", ""),
    ('if (e.key === " ") e.preventDefault();', ""),  # so that Space presses the button again
    ('e.key === " "', '" a".includes(e.key)'),
    ('e.key === " "', '[" ", "Enter"].includes(e.key)'),
    ('e.key === " "', '[" ", "Tab"].includes(e.key)'),
    ("// MORE", "onpointerdown = (e) => e.target === canvas && e.preventDefault();"),
    ("canvas.setPointerCapture(e.pointerId)", "{}"),
    ("touch-action: none", ""),
    ("// MORE", "canvas.ontouchstart = (e) => e.preventDefault();"),
    ("width: 300px", "width: 600px"),
    ("glow 50ms", "glow 5s"),
    ("<input>", "<input readonly>"),
    ("s.y++", "{ s.y++; alert(s.y) }"),
    ("s.y++", "{ s.y++; for (const t = Date.now(); Date.now() < t + 3; ); }"),
]


def test_a_replay_follows_the_pages_own_say_in_its_input():
    from playwright.sync_api import sync_playwright

    path = write("game/game.html", PAGE)
    with recording(path, "--no-open") as process, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(has_touch=True)
        page.goto(process.stdout.readline().strip())
        session = page.context.new_cdp_session(page)

        def touch(phase, *xs):
            points = [{"x": x, "y": 120} for x in xs]
            session.send("Input.dispatchTouchEvent", {"type": phase, "touchPoints": points})

        for action, *what in [
            (page.wait_for_timeout, 200),
            (page.click, "#go"),
            (page.keyboard.press, "ArrowUp"),
            (page.click, "canvas"),
            (page.mouse.down,),
            (page.mouse.move, 900, 400),
            (page.mouse.up,),
            (page.tap, "canvas"),
            (touch, "touchStart", 50),
            (touch, "touchMove", 200),
            (touch, "touchEnd"),
            (page.click, "text=Shield"),
            *((page.keyboard.press, key) for key in ("Space", "Enter", "Tab", "a", "q")),
        ]:
            action(*what)
            page.wait_for_timeout(100)
        assert "LANDED" in process.stdout.readline()
        browser.close()
        assert process.wait(60) == 0, process.stdout.read()
    flight = lander.load("flights/a.parquet")
    assert [flight.row(-1)[key] for key in ("y", "shields", "ended")] == [1, 2, 1]
    assert (flight.row(-1)["mouse"], flight.row(-1)["touch"]) == (900, 200)

    with closing(Game(GameProgram.of(path, None))) as backend:

        def passes(old, new):
            assert old in PAGE
            write(path, PAGE.replace(old, new))
            return backend.replay(flight, flight.mission).hash == flight.hash

        assert [edit for edit in UNFELT + FELT if passes(*edit)] == UNFELT
        with pytest.raises(lander.LanderError, match=r"no longer start the game, and .#go., which"):
            passes("id=go", "id=play style='float: right'")
