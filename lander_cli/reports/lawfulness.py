"""Whether a law fits a game or an engine, in one line."""

from typing import TYPE_CHECKING

from lander_cli.reports.phrases import some_of, with_unit
from lander_cli.text import printable

if TYPE_CHECKING:
    from lander_cli.analysis.causes.lawfulness import Lawfulness

_MISSING = {
    "frames": "too few frames are in free flight",
    "velocity": "the state has no vx and vy, and x and y alone give no steady acceleration",
    "speed": "vy is not the speed of y, by the second or by the frame",
    "switch": "nothing shows the engine on; fire it, and report fuel or a flag such as thrusting",
    "burn": "too few frames have the engine on, or the acceleration is not steady in the others",
    "constancy": "the acceleration is not one gravity, plus one thrust while the engine is on",
    "columns": "it does not report {}",
    "clock": "its frames differ in length, and its t does not say so",
    "term": "no known term gives its {}",
}


def law_in_words(law: "Lawfulness") -> str:
    if law.missing:
        missing = _MISSING[law.missing].format(some_of(law.columns, 6))
        return printable(f"no law fits, so a change to its physics is only located: {missing}")
    terms = [f"{name} {with_unit(f'{value:.12g}', law.unit)}" for name, value in law.terms.items()]
    fits = "a law fits, so a change to its physics is measured"
    return f"{fits}: {', '.join(terms)}" if terms else fits
