"""How `verify` and `diff` ask for causes. The rest loads only once a flight has failed."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from lander_cli.analysis.causes.cause import Cause
from lander_cli.flight.model import Flight
from lander_cli.gate.results import Result

if TYPE_CHECKING:
    from lander_cli.analysis.causes.clues import Clue
    from lander_cli.backends.resimulator import Resimulator

Examined = tuple[Result, "Clue | None"]


def diagnose(
    examined: Iterable[Examined],
    sources: Sequence[Flight | Path] = (),
    resimulator: "Resimulator | None" = None,
    refly: bool = False,
) -> tuple[list[Result], tuple[Cause, ...]]:
    """Return the results, each with the names of its causes, and the causes of them all.

    With the results' `sources` and a `resimulator`, flights are flown again with one cause alone.
    """
    results: list[Result] = []
    for result, clue in (remaining := iter(examined)):
        if clue is None:
            results.append(result)
            continue
        from lander_cli.analysis.causes.diagnosis import Diagnosis
        from lander_cli.analysis.causes.what_if import WhatIf

        diagnosis = Diagnosis(results)
        for each in chain([(result, clue)], remaining):
            diagnosis.add(*each)
        what_if = WhatIf(sources, resimulator, refly) if resimulator else None
        return results, diagnosis.finish(what_if)
    return results, ()
