"""Whether a law fits one flight of an engine or a game, so that a change to it can be measured."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from lander_cli.analysis.causes import car_law
from lander_cli.analysis.causes.account import DESCRIBED, baseline_of
from lander_cli.analysis.causes.cause import rounded
from lander_cli.analysis.causes.game_law import Lack, game_law
from lander_cli.analysis.causes.pool import Pool
from lander_cli.analysis.causes.sample import contact_rows, law_for, sample_of
from lander_cli.analysis.causes.search import Problem
from lander_cli.flight.model import Flight

_FEWEST_STEPS = 10


@dataclass(frozen=True)
class Lawfulness:
    """Whether a law fits, and if not, what is missing.

    Attributes:
        missing: What keeps a law from fitting; None if one does.
        columns: Those that are absent, or that follow no law.
        terms: A game's gravity and thrust, in its own units.
        unit: Their unit of time.
    """

    missing: Lack | Literal["columns", "clock", "term"] | None = None
    columns: tuple[str, ...] = ()
    terms: dict[str, float] = field(default_factory=dict)
    unit: str = ""

    @property
    def fits(self) -> bool:
        return self.missing is None

    @property
    def insight(self) -> tuple[int, int]:
        """A sort key: the greatest is that of the attempt which tells the most about its game."""
        of_play = ("frames", "switch", "burn")  # which another attempt may make up for
        rank = of_play.index(self.missing) if self.missing in of_play else len(of_play)
        return len(self.terms), rank


def lawfulness_of(flight: Flight) -> Lawfulness:
    with np.errstate(all="ignore"):  # a trial far from the truth may overflow
        return _of_game(flight) if flight.origin.source == "game" else _of_engine(flight)


def _of_game(flight: Flight) -> Lawfulness:
    if isinstance(law := game_law(flight), str):
        return Lawfulness(law)
    terms = {name: rounded(abs(term.value), term.error) for name, term in law.terms.items()}
    return Lawfulness(terms=terms, unit=law.unit)


def _of_engine(flight: Flight) -> Lawfulness:
    if not (law := law_for(flight, flight, set())):
        wanted = (*car_law.STATE, *car_law.CONTROLS) if "heading" in flight.arrays else ("y",)
        return Lawfulness("columns", tuple(name for name in wanted if name not in flight.arrays))
    end = min([len(flight) - 1, *contact_rows(flight)])
    if end < _FEWEST_STEPS or not (sample := sample_of(law, flight, flight, 1, end)):
        return Lawfulness("frames")
    pool = Pool([sample])
    amounts, lag = baseline_of(pool)
    problem = Problem(pool.before, pool.before.nominal, lag, 0.0, pool.bounds()[-1], pool.free)
    held = abs(problem.residual(amounts))[:, pool.free] <= 1.0
    if held.all(axis=0).mean() >= DESCRIBED:
        return Lawfulness()
    shares = dict(zip(law.columns, held.mean(axis=1).tolist(), strict=True))
    worst = max(DESCRIBED, min(shares.values()) + 1e-9)
    found = Lawfulness("term", tuple(name for name, share in shares.items() if share < worst))
    if _keeps_another_clock(flight, end):
        return replace(found, missing="clock")
    absent = tuple(name for name in ("vx", "vy", "angle") if name not in flight.arrays)
    return Lawfulness("columns", absent) if absent else found


def _keeps_another_clock(flight: Flight, end: int) -> bool:
    """Whether the time that the craft's speed and travel imply jumps about, while `t` does not."""
    if "vy" not in flight.arrays:
        return False
    y, vy, t = (flight.arrays[name][:end] for name in ("y", "vy", "t"))
    fast = abs(vy[1:]) > np.median(abs(vy))
    implied = (np.diff(y) / (vy[1:] * np.diff(t)))[fast]
    smooth = len(np.unique(np.round(np.diff(y), 9))) > end / 2  # or else it moves by whole pixels
    return bool(smooth and len(implied) > 2 and np.median(abs(np.diff(implied))) > 0.02)
