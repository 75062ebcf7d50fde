"""`sweep --video`: some of a sweep's cases, flown again and filmed as a swarm."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from lander_cli.backends import open_backend
from lander_cli.backends.engines.program import EngineError
from lander_cli.errors import InvalidMission, PilotError, suppress_warnings, warn
from lander_cli.files import PathLike
from lander_cli.flight.model import Flight
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import Overrides
from lander_cli.sweeps.api import cases_of, with_pilot_options
from lander_cli.sweeps.cases import Cases
from lander_cli.sweeps.distributions import Vary
from lander_cli.text import counted
from lander_cli.video.cast import Cast
from lander_cli.video.options import VideoOptions
from lander_cli.video.renderer import check_format, render_cast
from lander_cli.video.theme_file import theme_in
from lander_cli.workers.parallel import Progress

MOST_CASES = 200
_USUAL, _STRAGGLERS = 15.0, 3.0  # the most seconds of video for nine flights in ten, and the rest


def check_filmable(recipe: Recipe, output: PathLike) -> None:
    """Refuse, before the sweep is flown, what would stop its video."""
    check_format(output)
    theme_in(recipe)


def film_sweep(
    recipe: Recipe,
    total: int,
    output: PathLike,
    *,
    table: Any = None,
    vary: Vary = None,
    sample_seed: int = 0,
    engine: str | None = None,
    engine_timeout: float | None = None,
    pilot_timeout: float | None = None,
    blind: bool = False,
    progress: Progress | None = None,
) -> bool:
    """Film a sweep of `total` cases, unless none flies. `table` is `sweep`'s `cases`."""
    # At random, since the first cases of a grid, or every tenth, would all share a value.
    chosen = np.random.default_rng(0).choice(total, min(total, MOST_CASES), replace=False)
    with open_backend(engine, engine_timeout) as backend:
        cases = cases_of(recipe, vary, sample_seed, Overrides(), backend, table=table)
        cases = with_pilot_options(cases, Overrides(), pilot_timeout, blind)
        flights = _flights(cases, sorted(chosen.tolist()))
        if (first := next(flights, None)) is None:
            warn(f"no video, since none of its {counted(len(chosen), 'case')} could be flown")
            return False
        cast = Cast.swarming(None, chain([first], flights))
    assert cast.cloud
    shown, name = len(cast.cloud), cast.views[0].name
    title = name if shown == total else f"{name[:100]}: {shown:,} of {total:,} cases"
    options = VideoOptions(title=title, theme=theme_in(recipe))
    usual, last = float(np.quantile(cast.cloud.ends, 0.9)), cast.extent.last
    if check_format(output) != ".png" and usual > 0:
        speed = max(usual / _USUAL, 1.0)
        options = replace(options, speed=speed)
        if (last - usual) / speed > _STRAGGLERS:
            fast = (last - usual) / _STRAGGLERS
            options = replace(options, slowmo_window=(0.0, usual), slowmo=1 / speed, speed=fast)
    render_cast(cast, output, options, progress)
    return True


def _flights(cases: Cases, chosen: list[int]) -> Iterator[Flight]:
    """Yield the cases that can be flown. The sweep itself has reported the others."""
    for case in chosen:
        flight = None
        with suppress(InvalidMission, EngineError, PilotError), suppress_warnings():
            flight = cases.flight(case)
        if flight is not None:
            yield flight
