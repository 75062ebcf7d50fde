"""What a kind says of its charts, and the colours and strokes that they share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from lander_cli.flight.model import Flight
from lander_cli.model.schema import Frames

if TYPE_CHECKING:
    from lander_cli.sweeps.results import Sweep

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
LIMIT = "#b3261e"
PASSED, FAILED = COLOURS[:2]
GOAL = "#1b8a3f"  # a pad, a paddle or a waypoint
_MOST_DOTS = 8000


@dataclass(frozen=True)
class ChartPanel:
    title: str
    column: str
    limit: str = ""  # a key in [limits] to mark, besides those that name this column
    signs: tuple[int, ...] = (-1, 1)
    unit: str = ""  # for a series that is not a column
    last_limit: str = ""  # a key in [limits] that holds only for the last value
    wraps: bool = False  # an angle, whose line breaks where it passes 180°


@dataclass(frozen=True)
class Charts:
    scenery: Callable[[Axes, Sequence[Flight]], None]  # drawn after the paths, so it can frame them
    panels: tuple[ChartPanel, ...]
    # What the panels show against `t`, and the x and y of each path to draw.
    series: Callable[[Flight], Frames] = lambda flight: flight.arrays
    paths: Callable[[Flight], Sequence[Frames]] = lambda flight: [flight.arrays]
    # The first two charts of a sweep, for a kind that can be swept.
    dispersion: "Callable[[Axes, Axes, Sweep], None] | None" = None
    margins: tuple[ChartPanel, ...] = ()  # two more, each for a sweep that has its column


def plain_log_scale(axes: Axes) -> None:
    """Use a logarithmic y axis with plain labels.

    The default labels are formulas, which are turned off.
    """
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("")


def scatter(axes: Axes, sweep: "Sweep", across: str, up: str) -> None:
    passed = sweep.sample["passed"]
    for chosen, colour in ((passed, PASSED), (~passed, FAILED)):
        x, y = (sweep.sample[name][chosen][:_MOST_DOTS] for name in (across, up))
        size = 3 if len(passed) > 500 else 8
        axes.plot(
            x, y, ".", color=colour, markersize=size, alpha=0.5, markeredgewidth=0, rasterized=True
        )
