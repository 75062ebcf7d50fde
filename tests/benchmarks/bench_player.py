"""The HTML report and the player: their size, and how soon they are written, opened and drawn."""

import tempfile
import time
from pathlib import Path

import lander_cli as lander
from tests.benchmarks.figures import Figure, best_seconds
from tests.cockpit.visiting import chromium

FLIGHTS = 200
# Moves the timeline to another place for each picture, and returns the pictures a second.
SCRUB = """async () => {
  const scrub = document.getElementById("scrub"), next = () => new Promise(requestAnimationFrame);
  const start = await next();
  let now;
  for (let n = 0; n < 240; n++) {
    scrub.value = scrub.max * ((n * 0.618) % 1);
    scrub.dispatchEvent(new Event("input"));
    now = await next();
  }
  return 240000 / (now - start);
}"""


def opened(browser, path):
    page, start = browser.new_page(), time.perf_counter()
    page.goto(path.as_uri())
    page.wait_for_selector("#clock:has-text('frame')")
    return page, time.perf_counter() - start


def measure():
    with tempfile.TemporaryDirectory() as folder:
        flights, report, single, long = (
            Path(folder, n) for n in ("f", "r.html", "a.html", "l.html")
        )
        for seed in range(FLIGHTS):
            lander.run("apollo11", seed=seed).save(flights / f"{seed}.parquet")
        changed = lander.verify(flights, overrides="physics.gravity=1.7")
        assert not any(result.passed for result in changed.results)
        writing, verifying = best_seconds(
            lambda: lander.write_report(changed, html=report),
            lambda: lander.verify(flights, overrides="physics.gravity=1.7"),
            rounds=2,
        )
        yield Figure(
            f"MB in the report of {FLIGHTS} flights", report.stat().st_size / 1e6, at_most=10
        )
        yield Figure("writing it over verifying them", writing / verifying, f"{writing:.2f} s")
        lander.render(lander.run("apollo11"), single)
        yield Figure("kB in a page for apollo11", single.stat().st_size / 1e3, at_most=500)
        slow = {"physics.gravity": 0.001, "start.vx": 0.1, "start.y": 300, "sim.max_time": 600}
        drifting = lander.run({"sim": {"rate": 60}}, overrides=slow)
        assert len(drifting) > 36_000
        lander.render(drifting, long)
        with chromium() as browser:
            seconds = min(opened(browser, report)[1] for _ in range(3))
            yield Figure("seconds to open the report", seconds, at_most=2)
            rate = opened(browser, long)[0].evaluate(SCRUB)
            yield Figure("pictures a second, scrubbing 36,000 frames", rate, at_least=59.5)
