"""`rank`: many pilots fly the same cases, blind, each in a process of its own."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from math import sqrt
from typing import Any

import numpy as np

from lander_cli.backends import open_backend
from lander_cli.controls.briefing import warn_of_unread_params
from lander_cli.errors import LanderError
from lander_cli.files import PathLike, check_outputs, suffix_of, write_bytes
from lander_cli.flight.display import html_card
from lander_cli.machine import cores
from lander_cli.missions.loader import MissionSource, Recipe
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.numerics.jit import Floats
from lander_cli.sweeps.api import case_count, cases_of, with_pilot_options
from lander_cli.sweeps.contestant import ERROR, FAILED, INVALID, PASSED, Contestant
from lander_cli.sweeps.distributions import Vary
from lander_cli.sweeps.statistics import wilson
from lander_cli.text import as_cell, counted, number
from lander_cli.workers.parallel import Progress

MAX_PILOTS, MAX_CASES = 1000, 1_000_000


@dataclass(frozen=True)
class Standing:
    """One pilot's result. A case on which it failed, or that it never reached, is a failure."""

    pilot: str
    success_rate: float
    interval: tuple[float, float]
    score: float | None  # the mean, over the cases that have one
    score_interval: tuple[float, float] | None
    errors: int  # cases on which it raised, hung or exited, and those that it then did not fly
    error: str | None  # the first
    scored: int  # the cases that have a score


@dataclass(frozen=True)
class Ranking:
    name: str
    cases: int
    invalid: int
    ranking: tuple[Standing, ...]  # best first

    def summary(self) -> dict[str, Any]:
        """Return the ranking as `--json` prints it."""
        return asdict(self)

    def rows(self) -> list[list[str]]:
        """Return the ranking as a table of text, with a heading."""
        rows = [["", "pilot", "success", "95% interval", "score", "errors"]]
        for place, each in enumerate(self.ranking, 1):
            rates = [f"{100 * rate:.1f}%" for rate in (each.success_rate, *each.interval)]
            score = "" if each.score is None else number(each.score)
            if each.score is not None and each.score_interval:
                score += f" ± {number(each.score_interval[1] - each.score)}"
            if 0 < each.scored < self.cases - self.invalid:
                score += f" on {counted(each.scored, 'case')}"
            rows.append(
                [
                    str(place),
                    each.pilot,
                    rates[0],
                    " to ".join(rates[1:]),
                    score,
                    f"{each.errors:,}",
                ]
            )
        return rows

    def _repr_html_(self) -> str:
        return html_card(f"{self.name}: {counted(self.cases, 'case')}", self.rows())


def rank(
    mission: MissionSource,
    pilots: Iterable[str],
    n: int | None = None,
    *,
    vary: Vary = None,
    sample_seed: int = 0,
    output: PathLike | None = None,
    pilot_timeout: float = 10.0,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    seed: int | None = None,
    engine: str | None = None,
    engine_protocol: int | None = None,
    engine_timeout: float | None = None,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Ranking:
    """Rank pilots by their success rate, their errors and their score. This is not a sandbox.

    It starts new processes, so a script needs an `if __name__ == "__main__":` guard.

    Args:
        mission: A loaded mission, a TOML file, a built-in's name, or a dictionary of keys.
        pilots: Each a built-in pilot's name, or "FILE.py:NAME". "FILE.py" means FILE.py:pilot.
        n: The number of cases. By default, one for each point of the grids.
        vary: Distributions or lists by dotted key, as `sweep` takes them.
        sample_seed: Another seed draws other cases.
        output: A `.csv` file that gets the ranking.
        pilot_timeout: Seconds that a Python pilot's own code may take in each flight.
        overrides: Mission keys to change: a mapping of dotted keys, or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
        seed: A seed to use in place of the mission's.
        engine: The command of another program to do the simulating.
        engine_protocol: Not needed. The only protocol is 2.
        engine_timeout: Seconds that the engine may take for each flight. The default is 60.
        jobs: How many pilots fly at once. None is one for each core.
        progress: Called with the number of pilots done, and their total.
    """
    names = list(dict.fromkeys([pilots] if isinstance(pilots, str) else pilots))
    if not all(isinstance(name, str) for name in names):
        cause = "takes only the names of pilots, since each flies in a process of its own"
        raise LanderError(cause, "rank", 'Put each function in a file, and give "FILE.py:NAME".')
    if not 1 <= len(names) <= MAX_PILOTS:
        raise LanderError(f"needs 1 to {MAX_PILOTS:,} pilots", "rank", "Name each as FILE.py:NAME.")
    if jobs is not None and jobs < 1:
        raise LanderError(f"cannot be {jobs}", "--jobs", "Give 1 or more.")
    changes = Overrides(overrides, config, seed)
    with open_backend(engine, engine_timeout, engine_protocol) as backend:
        shared = cases_of(Recipe.of(mission), vary, sample_seed, changes, backend)
        # A Python pilot may read any key, so the options are checked as if one were flying.
        checked = replace(shared, recipe=shared.recipe.changed(Overrides(pilot="any.py:pilot")))
        total, template = case_count(shared, n, MAX_CASES), checked.template()
        # It is no pilot's fault if an engine cannot start, or if this kind cannot be swept.
        backend.kind_for(template)
        backend.sweep_support(template)
    shared = replace(
        with_pilot_options(checked, changes, pilot_timeout, True, True), recipe=shared.recipe
    )
    if output is not None:
        suffix_of(output, [".csv"])
        check_outputs([output], shared.recipe.files())

    contestants = [Contestant(pilot, shared, total) for pilot in names]
    pool = ThreadPoolExecutor(jobs or cores())
    try:
        for done, _ in enumerate(pool.map(Contestant.fly, contestants), 1):
            if progress:
                progress(done, len(names))
    finally:
        for contestant in contestants:
            contestant.stop()
        pool.shutdown(cancel_futures=True)

    _refuse_unknown_names(contestants)
    warn_of_unread_params(template, shared.policy, "the pilots")
    valid = ~np.any([contestant.results == INVALID for contestant in contestants], axis=0)
    if not valid.any():
        remedy = "`lander sweep` with the same --vary says why."
        raise LanderError("every case is invalid, so no pilot has flown", "rank", remedy)
    standings = _best_first(contestants, valid)
    ranking = Ranking(template.name, total, total - int(valid.sum()), tuple(standings))
    if output is not None:
        write_bytes(output, _as_csv(ranking).encode())
    return ranking


def _refuse_unknown_names(contestants: Sequence[Contestant]) -> None:
    """A rule may read a pilot's log, but a name that lets no pilot fly is the mission's fault."""
    if any(np.isin(each.results, (PASSED, FAILED)).any() for each in contestants):
        return
    for each in contestants:
        if each.fault and each.fault.unknown_name:
            cause = f"no pilot can be judged ({each.name}, {each.fault.text})"
            raise LanderError(cause, "rank", "Correct that name in the rule or the score.")


def _best_first(contestants: Sequence[Contestant], valid: Any) -> Iterator[Standing]:
    """Order by success, then by errors, and then by score on the cases that all of a tie scored."""

    def record(each: tuple[Standing, Floats]) -> tuple[float, int]:
        return -each[0].success_rate, each[0].errors

    found = [(_standing(each, valid), each.scores[valid]) for each in contestants]
    for _, group in groupby(sorted(found, key=record), record):
        tied = list(group)
        scored = [each for each in tied if each[0].scored]
        shared = ~np.any([np.isnan(scores) for _, scores in scored], axis=0)
        yield from (each for each, _ in sorted(scored, key=lambda each: -each[1][shared].sum()))
        yield from (each for each, _ in tied if not each.scored)


def _standing(contestant: Contestant, valid: Any) -> Standing:
    results, scores = contestant.results[valid], contestant.scores[valid]
    passed, scores = int((results == PASSED).sum()), scores[~np.isnan(scores)]
    rate, interval = passed / len(results), wilson(passed, len(results))
    mean, spread = float(scores.mean()) if len(scores) else None, None
    if mean is not None and len(scores) > 1:
        reach = 1.96 * float(scores.std(ddof=1)) / sqrt(len(scores))
        spread = mean - reach, mean + reach
    errors = int((results == ERROR).sum())
    error = contestant.fault.text if contestant.fault else None
    return Standing(contestant.name, rate, interval, mean, spread, errors, error, len(scores))


def _as_csv(ranking: Ranking) -> str:
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(
        [
            "rank",
            "pilot",
            "success_rate",
            "low",
            "high",
            "score",
            "score_low",
            "score_high",
            "errors",
            "error",
        ]
    )
    for place, each in enumerate(ranking.ranking, 1):
        rates = each.success_rate, *each.interval
        scores = each.score, *(each.score_interval or (None, None))
        writer.writerow(
            [place, as_cell(each.pilot), *rates, *scores, each.errors, as_cell(each.error or "")]
        )
    return text.getvalue()
