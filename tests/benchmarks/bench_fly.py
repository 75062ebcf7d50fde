"""`lander fly` at 960x540, as headless Chromium on the same machine sees it."""

import random
import tempfile
import time
from contextlib import contextmanager

import numpy as np

from tests.benchmarks.devtools import tab
from tests.benchmarks.figures import Figure
from tests.cockpit.visiting import cockpit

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
    "apollo11": ([], "Enter"),  # the camera closes in, so that nothing can be painted once
    "racer": (["--set", "obstacle=[]"], "ArrowUp"),  # flat out over ground not yet drawn
    "ball-pit": (["--set", "sim.max_time=60"], "Enter"),
}


@contextmanager
def visit(name, options, script):
    with (
        tempfile.TemporaryDirectory() as folder,
        cockpit(name, *options, cwd=folder) as process,
        tab(process.address, script, 1312, 760) as page,
    ):
        page.wait_for("document.body?.dataset.phase === 'ready'")
        time.sleep(3)  # a browser that has just started is busy with its own affairs
        yield page


def measure():
    for name, (options, key) in FLIGHTS.items():
        with visit(name, options, COUNT) as page:
            page.evaluate("times.length = 0")
            page.key(key)
            time.sleep(SECONDS + 1)
            gaps = np.diff(page.evaluate("times"))
        gaps = gaps[gaps.cumsum() <= 1000 * SECONDS]
        detail = f"99% of the gaps are under {np.percentile(gaps, 99):.0f} ms"
        yield Figure(f"{name}, pictures a second", len(gaps) / SECONDS, detail, at_least=59.5)

    luck = random.Random(1)
    with visit("apollo11", ["--set", "physics.max_accel=1.62"], DELAY + _HOOK) as page:
        for down in [True, False] * 30:
            page.key("Space", down)
            time.sleep(luck.uniform(0.15, 0.2))
        delays = page.evaluate("delays")
    assert len(delays) == 60
    detail = f"median {np.median(delays):.0f}, longest {max(delays):.0f}"
    worst = np.percentile(delays, 95)
    yield Figure("ms from key to picture, 95th percentile", worst, detail, at_most=50)
