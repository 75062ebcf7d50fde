"""A log's own word on landing and crashing: its flags, its leg contacts and its status."""

import re
from collections.abc import Sequence

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import TEXT, Flags, distinct
from lander_cli.tables.sheet import Sheet
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.vocabulary import FLAGS, WORDS, fits

DETECTOR_WAITS = 2.0  # seconds on the ground, after which a flag for a landing should be raised
_TRUE = r"(?i)\s*(?:1(?:[.,]0*)?|true|yes)\s*"


def flag_values(sheet: Sheet, name: str, indexes: Sequence[int]) -> Floats | None:
    """Return 1 on each row where one of these columns raises the flag, and 0 on the others.

    Returns None if nothing shows that any of them could raise it.
    """
    raised = np.zeros(len(sheet))
    for index in indexes:
        words, places = distinct(sheet.taking(name, index).cells(name).cast(TEXT))
        own = fits(FLAGS[name], sheet.headers[index])  # else 1 is only the number of some state
        said = [re.search(WORDS[name], w) or (own and re.fullmatch(_TRUE, w)) for w in words]
        raised[np.array(list(map(bool, said)))[places]] = 1.0
    has_flag = any(fits(FLAGS[name], sheet.headers[index]) for index in indexes)
    return raised if has_flag or raised.any() else None


def said_down(log: Log) -> Flags:
    """Return, for each row, whether the log says that the craft has landed or crashed."""
    down: Flags = np.fmax(*(log.columns.get(name, np.zeros(len(log))) for name in FLAGS)) > 0.0
    return down


def flagged_rows(log: Log) -> list[int]:
    """Return the rows on which the log says that the craft is down, having been up."""
    down = said_down(log)
    rows: list[int] = (np.flatnonzero(down[1:] & ~down[:-1]) + 1).tolist()
    return rows
