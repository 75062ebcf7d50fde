"""What a user can say about a table, to settle what it leaves open."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf, isfinite
from typing import Any

from lander_cli.errors import LanderError, quoted

NO_COLUMN = "none"
Answer = Mapping[str, Any]  # options by name, each with a value or with one for each column


class Question(LanderError):
    """A table that can be read in several ways, with the options for each, the likeliest first.

    A caller that can try the answers gives its own remedy, after the `aside`.
    """

    def __init__(
        self,
        cause: str,
        where: str,
        remedy: str = "",
        answers: Sequence[Answer] = (),
        aside: str = "",
    ) -> None:
        super().__init__(cause, where, remedy)
        self.answers, self.aside = answers, aside


@dataclass(frozen=True)
class TableOptions:
    # An option as this user would type it. Takes its name, its value, and perhaps a column.
    spell: Callable[[str, object, str], str]
    map: Mapping[str, str | int] = field(default_factory=dict)  # a header, or a number from 1
    unit: Mapping[str, str] = field(default_factory=dict)  # for a header that names none
    scale: Mapping[str, float] = field(default_factory=dict)
    offset: Mapping[str, float] = field(default_factory=dict)
    decimal: str | None = None
    rows: str | None = None  # FIRST-LAST, numbered as messages number them
    rate: float | None = None  # rows or frames a second
    sort: bool = False  # whether to order the rows by time
    date_order: str | None = None  # of day, month and year
    sheet: str | None = None  # of a workbook
    label: str = ""  # before the name of a column, among several tables: `2:`

    def __post_init__(self) -> None:
        for option, values in (("scale", self.scale), ("offset", self.offset)):
            for name, value in values.items():
                if not isfinite(value):
                    raise self.error(option, value, name, "is not finite", "Give a number.")
        if self.scale.get("t", 1.0) <= 0.0:
            cause = "would stop time or reverse it"
            raise self.error("scale", self.scale["t"], "t", cause, "Give a factor above 0.")
        if self.decimal not in (None, ".", ","):
            raise self.error("decimal", self.decimal, "", "is not a decimal mark", "Give . or ,.")
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            remedy = "Give dmy, mdy or ymd."
            raise self.error("date_order", self.date_order, "", "is not an order", remedy)
        if self.rate is not None and not 1e-6 <= self.rate <= 1e9:
            raise self.error("rate", self.rate, "", "is not a rate", "Give rows per second.")

    def hint(self, option: str, value: object, column: str = "") -> str:
        text = f"{value:.15g}" if isinstance(value, float) else value
        return self.spell(option, text, column and self.label + column)

    def question(
        self, cause: str, where: str, answers: Sequence[Answer], remedy: str = "", aside: str = ""
    ) -> Question:
        def labelled(value: Any) -> Any:
            by_column = isinstance(value, Mapping)
            return {self.label + name: v for name, v in value.items()} if by_column else value

        own = [{option: labelled(value) for option, value in each.items()} for each in answers]
        return Question(cause, where, remedy, own, aside)

    def error(
        self, option: str, value: object, column: str, cause: str, remedy: str
    ) -> LanderError:
        return LanderError(cause, self.hint(option, value, column), remedy)

    def span(self) -> tuple[float, float]:
        """Return the first and the last line, or record, to read."""
        match = re.fullmatch(r"\s*([0-9]{0,12})\s*[-:]\s*([0-9]{0,12})\s*", self.rows or "-")
        if not match:
            cause = f"{quoted(self.rows)} is not FIRST-LAST"
            raise self.error("rows", self.rows, "", cause, "Write 2-614, or 615- for the rest.")
        return float(match[1] or 1), float(match[2] or inf)


def typed(word: str) -> str:
    """Quote one word of a command line, if it needs that, in a way that every common shell
    accepts. What a shell would act on inside double quotes gets single ones.
    """
    if re.search(r'["$`!]', word):
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w.,=+/:-]*", word) else f'"{word}"'
