"""Apollo 11's recorded descent. `python -m tests.physics.lander.apollo11` draws its chart.

The altitudes are those on the guidance computer's display, as transcribed from NASA's reports in
github.com/jumpjack/Apollo11LEMdata.
"""

import numpy as np

import lander_cli as lander
from tests.support import ROOT

FOOT = 0.3048
# Seconds from ignition, and feet.
SECONDS, FEET = np.array(
    [
        *[(0, 49971), (60, 49665), (118, 48451), (160, 46868), (234, 42268), (260, 40037)],
        *[(300, 35935), (342, 30722), (370, 24703), (410, 20370), (450, 15273), (478, 10925)],
        *[(506, 7129), (530, 4386), (560, 2266), (600, 684), (640, 295), (700, 90), (754, 13)],
    ]
).T


def heights(flight):
    """Above the pad, since the hills on the way are made up."""
    return flight.arrays["y"] - flight.arrays["y"][-1]


def draw(path):
    from matplotlib.figure import Figure

    flight = lander.run("apollo11-descent")
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(flight.arrays["t"], heights(flight) / 1e3, label="apollo11-descent")
    axes.plot(SECONDS, FEET * FOOT / 1e3, "o", markersize=4, label="Apollo 11, as recorded")
    axes.set(xlabel="seconds from ignition", ylabel="km above the landing site", xlim=(-10, 780))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    draw(ROOT / "docs" / "images" / "apollo11-descent.png")
