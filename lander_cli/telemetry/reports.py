"""What a log's messages say of the touchdown: `Landed!`, or `impact speed: 3.1 m/s`."""

import re
from typing import NamedTuple

import numpy as np

from lander_cli.tables.arrays import distinct, matching
from lander_cli.tables.sheet import Sheet
from lander_cli.tables.units import factor_of

_DOWN = (
    "landed|touch(?:ed)?.?down|impact|hit.(?:the.)?ground|landing.(?:speed|vel|rate)"
    "|^contact (?:at|speed|vel)|ground contact"
)
_NOT_YET = re.compile(
    r"(?i)(?<![a-z])(?:(?:not?|min)(?![a-z])|max|minimum|limit"
    r"|(?:safe|target).?(?:touch|impact|landing.(?:speed|vel))|allow|thresh|must|below|under|predict|estimat|expect|before|until|wait)"
    r"|(?:to|for).(?:impact|touch)|(?:impact|down).in\b"
)
_NUMBER = r"[-−+]?(\d{1,9}(?:\.(\d{1,20}))?)"
_UNIT = r"[a-z]{1,2}/[a-z]{1,3}|mph|fpm|fps"
_SPEED = re.compile(
    rf"(?i)(?<![a-z])(?:v[yzs]?|vel(?:ocity)?|speed|spd|rate)(?:_?[yz])?(?: ?\(({_UNIT})\))?"
    rf"(?: of| was)?[\s\"=:,;]{{1,9}}{_NUMBER}(?: ?({_UNIT}))?(?![\d.]*[eE][-+\d])"
    rf"|(?<![\d.]){_NUMBER} ?({_UNIT})(?![\^²2/])"
)
_SIDEWAYS = re.compile(
    r"(?i)(?:(?:hor[a-z]*|lateral|angular|\bh|\bv?x)[\W_]*(?:[a-z]*[\s=:]+)?|(?<!the.)ground.?)$"
)
_VERTICAL = re.compile(r"(?i)v[yzs]|_[yz]|vert|sink|descent|rate")
_LONGEST = 300  # characters of a message


class Report(NamedTuple):
    row: int | None  # the source's; None in the text around the rows
    words: str
    speed: float = 0.0  # the least m/s that round to the reported number
    vertical: bool = False  # else it may be the whole speed


def reports_in(sheet: Sheet, factor: float) -> list[Report]:
    """Return each message of a touchdown. `factor` converts a speed that names no unit."""
    told: list[tuple[int | None, str]] = [(None, line) for line in sheet.remarks.split("\n")]
    for index in sheet.holding(f"(?i){_DOWN}"):
        cells = sheet.text(index)
        rows = np.flatnonzero(matching(cells, f"(?i){_DOWN}"))
        again = (np.diff(rows, prepend=-2) == 1) & (
            np.diff(distinct(cells)[1][rows], prepend=-1) == 0
        )
        rows = rows[~again]  # a status stays on later rows
        told += zip(rows.tolist(), cells.take(rows).to_pylist(), strict=True)
    lines = ((row, words[:_LONGEST].strip("#/ ")) for row, words in told)
    return [
        _report(row, words, factor)
        for row, words in lines
        if re.search(f"(?i){_DOWN}", words) and not _NOT_YET.search(words)
    ]


def _report(row: int | None, words: str, factor: float) -> Report:
    found = [Report(row, words)]
    for match in _SPEED.finditer(words):
        named, *rest = match.groups()
        digits, decimals, unit = rest[:3] if rest[0] else rest[3:]
        if not _SIDEWAYS.search(before := words[: match.start()]):
            size = float(factor_of(unit or named or "none", "m/s") or factor)
            least = (float(digits) - 0.5 * 10.0 ** -len(decimals or "")) * size
            found.append(Report(row, words, least, bool(_VERTICAL.search(before[-12:] + match[0]))))
    return max(found, key=lambda each: (each.vertical, each.speed))
