"""`lander fly` at 960x540, as headless Chromium on the same machine sees it."""

import random
import tempfile
import time

import numpy as np

from tests.benchmarks.figures import Figure
from tests.cockpit.visiting import chromium, cockpit, in_phase

SECONDS = 10
_HOOK = """
const { prototype } = ImageBitmapRenderingContext, transfer = prototype.transferFromImageBitmap;
prototype.transferFromImageBitmap = function (bitmap) {
  seen(bitmap);
  transfer.call(this, bitmap);
};
"""
COUNT = "window.times = []; const seen = () => times.push(performance.now());" + _HOOK
# From a key's own time stamp to the browser's next frame after the throttle's gauge has changed.
DELAY = """
window.delays = [];
let event, lit = false;
const probe = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
for (const type of ["keydown", "keyup"]) addEventListener(type, (e) => (event = e), true);
function seen(bitmap) {
  probe.drawImage(bitmap, 740, 520, 1, 1, 0, 0, 1, 1);
  if (lit === (lit = probe.getImageData(0, 0, 1, 1).data[0] > 150)) return;
  const pressed = event.timeStamp;
  requestAnimationFrame(() => delays.push(performance.now() - pressed));
}
"""
FLIGHTS = {
    "apollo11": ([], ["Enter"]),  # the camera closes in, so that nothing can be painted once
    "racer": (["--set", "obstacle=[]"], ["ArrowUp"]),  # flat out over ground not yet drawn
    "ball-pit": (["--set", "sim.max_time=60"], ["Enter"]),
}


def measure():
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:

        def visit(process, script):
            page = browser.new_page(viewport={"width": 1312, "height": 760})
            page.add_init_script(script)
            page.goto(process.address)
            in_phase(page, "ready")
            return page

        for name, (options, keys) in FLIGHTS.items():
            with cockpit(name, *options, cwd=folder) as process, visit(process, COUNT) as page:
                for key in keys:
                    page.keyboard.down(key)
                time.sleep(SECONDS + 1)
                gaps = np.diff(page.evaluate("times")[2:])
                gaps = gaps[gaps.cumsum() <= 1000 * SECONDS]
            detail = f"99% of the gaps are under {np.percentile(gaps, 99):.0f} ms"
            yield Figure(f"{name}, pictures a second", len(gaps) / SECONDS, detail, at_least=59.5)

        options = ["--set", "physics.max_accel=1.62"]
        with cockpit("apollo11", *options, cwd=folder) as process:
            page, luck = visit(process, DELAY + _HOOK), random.Random(1)
            for act in [page.keyboard.down, page.keyboard.up] * 30:
                act("Space")
                time.sleep(luck.uniform(0.15, 0.2))
            delays = page.evaluate("delays")
        assert len(delays) == 60
        detail = f"median {np.median(delays):.0f}, longest {max(delays):.0f}"
        worst = np.percentile(delays, 95)
        yield Figure("ms from key to picture, 95th percentile", worst, detail, at_most=50)
