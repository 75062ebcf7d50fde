"""How `verify` and `diff` ask for causes. The rest loads only once a flight has failed."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from lander_cli.analysis.causes.cause import Cause
from lander_cli.comparison.comparison import Comparison
from lander_cli.flight.model import Flight

if TYPE_CHECKING:
    from lander_cli.analysis.causes.clues import Clue
    from lander_cli.backends.resimulator import Resimulator

Examined = tuple[Comparison, "Clue | None"]


def diagnose(
    examined: Iterable[Examined],
    sources: Sequence[Flight | Path] = (),
    resimulator: "Resimulator | None" = None,
    refly: bool = False,
) -> tuple[list[Comparison], list[tuple[str, ...]], tuple[Cause, ...]]:
    """Return the comparisons, the names of each one's causes, and the causes of them all.

    With their `sources` and a `resimulator`, flights are flown again with one cause alone.
    """
    compared: list[Comparison] = []
    for comparison, clue in (remaining := iter(examined)):
        if clue is None:
            compared.append(comparison)
            continue
        from lander_cli.analysis.causes.diagnosis import Diagnosis
        from lander_cli.analysis.causes.what_if import WhatIf

        diagnosis = Diagnosis(compared)
        for each in chain([(comparison, clue)], remaining):
            diagnosis.add(*each)
        causes = diagnosis.finish(WhatIf(sources, resimulator, refly) if resimulator else None)
        return compared, diagnosis.names, causes
    return compared, [()] * len(compared), ()
