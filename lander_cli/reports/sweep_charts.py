"""A sweep's charts: where the cases ended, and which settings they survive."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lander_cli.files import PathLike, suffix_of, write_bytes
from lander_cli.reports.chart_kinds import CHARTS
from lander_cli.reports.charts import Chart, encoded, styled
from lander_cli.reports.panels import COLOURS, LIMIT, ChartPanel, scatter
from lander_cli.sweeps.results import Sweep
from lander_cli.text import counted, printable

_CELLS = 30


def plot_sweep(sweep: Sweep, output: PathLike | None = None) -> Figure:
    """Chart where a sweep's cases ended, and which settings they survive. Return the figure.

    Args:
        sweep: What `sweep` returned.
        output: A file to write too, ending in `.png` or `.svg`.
    """
    suffix = "" if output is None else suffix_of(output, (".png", ".svg"))
    with styled():
        charts = CHARTS[sweep.template.kind if sweep.template else "lander"]
        margins = [panel for panel in charts.margins if panel.column in sweep.sample]
        rows = 3 if margins and sweep.varied else 2
        figure = Chart(figsize=(12, 4 * rows), layout="constrained")
        first, second, envelope, drivers = (figure.add_subplot(rows, 2, k + 1) for k in range(4))
        rate = "no valid case" if sweep.success_rate is None else f"{sweep.success_rate:.3%} pass"
        figure.suptitle(f"{printable(sweep.name)}: {counted(sweep.cases, 'case')}, {rate}")
        if charts.dispersion:
            charts.dispersion(first, second, sweep)
        _draw_envelope(envelope, sweep)
        _draw_drivers(drivers, sweep)
        for place, panel in enumerate(margins if sweep.varied else (), 5):
            _draw_margin(figure.add_subplot(rows, 2, place), sweep, panel)
        if output is not None:
            write_bytes(output, encoded(figure, suffix))
    return figure


def _draw_envelope(axes: Axes, sweep: Sweep) -> None:
    """Draw the success rate over the two settings that matter most."""
    keys = [driver.key for driver in sweep.drivers] or list(sweep.varied)
    passed = sweep.sample["passed"]
    if not keys or not len(passed):
        _say(axes, "Envelope", "nothing was varied" if len(passed) else "no valid case")
        return
    x, y = sweep.sample[keys[0]], sweep.sample[keys[1]] if keys[1:] else np.zeros(len(passed))
    cells = min(_CELLS, max(4, int(len(passed) ** 0.5 / 3)))
    edges = [_edges(values, cells) for values in (x, y)]
    cases, wins = (np.histogram2d(x, y, edges, weights=w)[0].T for w in (None, passed * 1.0))
    rates = np.where(cases > 0, 100.0 * wins / np.maximum(cases, 1), np.nan)
    mesh = axes.pcolormesh(*edges, rates, cmap="RdYlBu", vmin=0, vmax=100, rasterized=True)
    axes.figure.colorbar(mesh, ax=axes, label="% that pass")
    axes.set(
        title="Envelope", xlabel=printable(keys[0]), ylabel=printable(keys[1]) if keys[1:] else ""
    )
    if not keys[1:]:
        axes.set_yticks([])


def _edges(values: Any, cells: int) -> Any:
    """Return cell edges: one cell for each value of a grid or a choice, or else even cells."""
    distinct = np.unique(values)
    if len(distinct) == 1:
        return distinct[0] + np.array([-0.5, 0.5]) * max(1.0, abs(distinct[0]) * 1e-3)
    if len(distinct) > min(200, len(values) / 2):
        return np.linspace(distinct[0], distinct[-1], cells + 1)
    middles = (distinct[1:] + distinct[:-1]) / 2
    return np.concatenate(
        ([2 * distinct[0] - middles[0]], middles, [2 * distinct[-1] - middles[-1]])
    )


def _draw_drivers(axes: Axes, sweep: Sweep) -> None:
    title = "Failures from each setting's lowest values to its highest"
    if not sweep.drivers:
        _say(axes, title, "no setting tells passes from failures")
        return
    for driver, colour in zip(sweep.drivers, COLOURS, strict=False):
        cases = np.array([band.cases for band in driver.bands])
        rates = [100.0 * band.failure_rate for band in driver.bands]
        label = f"{printable(driver.key)} (explains {driver.explains:.1%})"
        axes.plot(
            100.0 * (cases.cumsum() - cases / 2) / cases.sum(),
            rates,
            "o-",
            color=colour,
            label=label,
        )
    axes.legend(frameon=False)
    axes.set(title=title, xlabel="percentile of the setting", ylabel="% that fail", xlim=(0, 100))


def _draw_margin(axes: Axes, sweep: Sweep, panel: ChartPanel) -> None:
    """Draw each case's margin against the setting that matters most."""
    key = sweep.drivers[0].key if sweep.drivers else next(iter(sweep.varied))
    scatter(axes, sweep, key, panel.column)
    axes.axhline(0.0, linestyle=":", color=LIMIT)
    axes.set(title=panel.title, xlabel=printable(key), ylabel=f"margin ({panel.unit})")


def _say(axes: Axes, title: str, text: str) -> None:
    axes.text(0.5, 0.5, text, ha="center", transform=axes.transAxes)
    axes.set(title=title, xticks=[], yticks=[])
