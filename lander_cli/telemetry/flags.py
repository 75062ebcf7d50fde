"""A log's own word on landing and crashing: its flags, its leg contacts and its status."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.tables.arrays import Flags, distinct, first
from lander_cli.tables.sheet import Sheet
from lander_cli.telemetry.descents import running_mean
from lander_cli.telemetry.evidence import span_of
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.vocabulary import (
    AIRBORNE,
    FAILED,
    FAILURE,
    FLAGS,
    FLYING,
    RULE,
    STATUS,
    SUCCEEDED,
    WORDS,
    fits,
)

DETECTOR_WAITS = 2.0  # seconds on the ground, after which a flag for a landing should be raised
_WALKS = 1.0  # m/s, up or down
_UNFIXED = 500.0  # m, by which a receiver's first heights may be off
_STRAYS, _GLIDES = 60.0, 8.0  # m by which they may be off later, and m/s that any canopy passes
_WAITS = 120.0  # seconds
_LIFTS, _HOPS = 0.3, 0.2  # m and m/s
_TRUE = r"(?i)\s*(?:1(?:[.,]0*)?|true|yes)\s*"
_FALSE = r"(?i)\s*(?:0(?:[.,]0*)?|false|no)\s*"
_LIST = r"\[[^][]{1,200}\]"
_REMARK = re.compile(
    r'(?m)(?:^|(?<=[,;]))[#/ "]{0,9}([\w .]{1,80})"?(?=[:=,;\t][\t "]{0,9}([^\n,;\t"]{1,100}))'
)


def flag_values(sheet: Sheet, name: str, indexes: Sequence[int]) -> Floats | None:
    """Return 1 on each row where one of these columns raises the flag, and 0 on the others.

    Returns None if nothing shows that any of them could raise it.
    """
    raised, flies, headers = np.zeros(len(sheet)), False, sheet.names
    for index in indexes:
        words, places = distinct(sheet.text(index))
        said = np.array([_raises(name, headers[index], word) for word in words])[places]
        if name == "failed":  # it is the last word that counts, so each holds until the next
            filled = np.array([bool(word.strip()) for word in words])[places]
            said = said[np.maximum.accumulate(np.arange(len(sheet)) * filled)]
        raised[said] = 1.0
        flies |= name == "landed" and bool(re.fullmatch(FLYING, words[places[-1]][:100]))
    has_flag = name in FLAGS and any(fits(FLAGS[name], headers[i]) for i in indexes)
    return raised if has_flag or flies or raised.any() else None


def remark_of_failure(remarks: str) -> str | None:
    """Return the `key: value` in the text around the rows which says that the flight failed."""
    for path, value in _REMARK.findall(remarks):
        key = path.rpartition(".")[2]
        own = fits("|".join((STATUS, FLAGS["crashed"], FAILED, SUCCEEDED, "message|summary")), key)
        if own and any(_raises(name, key, value) for name in ("crashed", "failed")):
            return f"{key.strip()}: {value.strip()}"
    return None


def _raises(name: str, header: str, word: str) -> bool:
    """1 is true only under a flag's own header. Elsewhere it is the number of some state."""
    word = unicodedata.normalize("NFKC", word)
    if re.fullmatch(_LIST, word):  # as for each leg, or for each of a vector of environments
        return any(_raises(name, header, part.strip(" '\"")) for part in word[1:-1].split(","))
    if name == "failed" and fits(SUCCEEDED, header):
        return bool(re.fullmatch(_FALSE, word))
    if name == "failed":
        return bool(re.fullmatch(_TRUE if fits(FAILED, header) else FAILURE, word[:100]))
    if name == "landed" and fits(AIRBORNE, header):
        return bool(re.fullmatch(_FALSE, word))
    said = re.search(WORDS[name], re.sub(RULE, "", word))
    return bool(said or (re.fullmatch(_TRUE, word) and fits(FLAGS[name], header)))


def said_down(log: Log) -> Flags:
    """Return, for each row, whether the log says that the craft has landed or crashed."""
    down: Flags = np.fmax(*(log.get(name, 0.0) for name in FLAGS)) > 0.0
    return down


def never_took_off(log: Log) -> bool:
    """Whether the flag or the height says so, or the speed of a craft that cannot hover does."""
    if not log.may_hover and "vy" in log.columns:
        return _only_walks(log)
    stands = bool(log.get("landed", 0.0).all())
    return stands or _is_on_bench(log) if log.logger else stands and _is_on_bench(log)


def _only_walks(log: Log) -> bool:
    """Whether a receiver's speeds show no climb or fall, or too slow a one to end where it began.

    Among buildings, it may sink some tens of metres and come back.
    """
    rows, heights = log.known("vy"), log.get("altitude")[~np.isnan(log.get("altitude"))]
    vx, vcross, vy = (running_mean(log.get(n, 0.0)[rows], 9) for n in ("vx", "vcross", "vy"))
    span = span_of(heights)
    slow = (np.linalg.norm([vx, vcross, vy], axis=0) < _GLIDES).all()
    waits = slow and span_of(log.columns["t"]) > _WAITS
    returns = waits and 0.0 < span < _STRAYS and abs(heights[-1] - heights[0]) < span / 2.0
    return bool(returns or ((np.abs(vy) < _WALKS).all() and span < _UNFIXED))


def _is_on_bench(log: Log) -> bool:
    """Whether the height hardly moves, and neither the speed nor a flag shows a low hop."""
    low = "altitude" in log.columns and span_of(log.columns["altitude"]) < _LIFTS
    return low and not ((np.abs(log.get("vy")) > _HOPS).any() or flagged_rows(log))


def flagged_rows(log: Log) -> list[int]:
    """Return the rows on which the log says that the craft is down, having been up."""
    down = said_down(log)
    rows: list[int] = (np.flatnonzero(down[1:] & ~down[:-1]) + 1).tolist()
    if rows and not down[rows[0] :].all():  # a land detector may flicker before the take-off
        heights = log.get(log.height)
        least = min(_LIFTS, span_of(heights) / 20.0)
        lifts = first(np.fmax.accumulate(heights) - np.fmin.accumulate(heights) >= least) or 0
        crashed = log.get("crashed", 0.0)
        return [row for row in rows if row >= lifts or crashed[row]]
    return rows


def without_last_words(log: Log) -> Log:
    """Move what the last rows say to the row before, if they have a time but no readings."""
    flags = [name for name in (*FLAGS, "failed") if name in log.columns]
    readings = [values for name, values in log.columns.items() if name not in ("t", *flags)]
    stop = int(np.flatnonzero(~np.isnan(readings).all(axis=0)).max(initial=0)) + 1
    if not 2 < stop < len(log) or not any(log.columns[name][stop:].any() for name in flags):
        return log
    said = {
        name: np.append(log.columns[name][: stop - 1], log.columns[name][stop - 1 :].max())
        for name in flags
    }
    kept = log.part(0, stop)
    return replace(kept, columns={**kept.columns, **said})
