"""How far two values may lie apart and still count as close."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite

from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.model.schema import Column

# One bound for every column, bounds by column ("*" for the rest), or texts as --atol takes them.
Bounds = float | Mapping[str, float] | Sequence[str] | None
_REST = "*"
# What `--ignore` can leave out besides columns.
PARTS = ("events", "score", "greeting", "pilot", "mission", "against", "cases")


class OptionalColumn(str):
    """A column that the flights at hand need not have, such as one in a project's defaults."""


@dataclass(frozen=True)
class Tolerance:
    """A value is close if |actual - expected| <= atol + rtol × |expected|."""

    atol: Mapping[str, float] = field(default_factory=dict)
    rtol: Mapping[str, float] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()

    @classmethod
    def of(cls, atol: Bounds, rtol: Bounds, ignore: Iterable[str] | None = None) -> "Tolerance":
        ignored = (ignore,) if isinstance(ignore, str) else tuple(ignore or ())
        return cls(_bounds("--atol", atol), _bounds("--rtol", rtol), ignored)

    @property
    def names(self) -> set[str]:
        """The columns that some flight must have."""
        named = (*self.atol, *self.rtol, *self.ignored)
        return {name for name in named if not isinstance(name, OptionalColumn)} - {_REST, *PARTS}

    @property
    def loosens(self) -> bool:
        return bool(self.atol or self.rtol or self.ignored)

    def bounds(self, column: str, whole: str = _REST) -> tuple[float, float]:
        """`whole` is the list of entities that the column is a field of."""
        both = self.atol, self.rtol
        atol, rtol = (by.get(column, by.get(whole, by.get(_REST, 0.0))) for by in both)
        return atol, rtol

    def check(self, columns: Sequence[Column]) -> None:
        """Refuse a name that is not a column: a misspelt one would silently get no bound."""
        names = [column.name for column in columns]
        given = {"--atol": self.atol, "--rtol": self.rtol, "--ignore": self.ignored}
        for option, named in given.items():
            for name in named:
                known = PARTS if option == "--ignore" else (_REST,)
                if not (name in names or name in known or isinstance(name, OptionalColumn)):
                    cause = f"{quoted(name)} is not a column"
                    raise LanderError(cause, option, suggest(name, names))


@dataclass(frozen=True)
class SharedTolerance(Tolerance):
    """A tolerance for many flights, some of which lack the columns named in `elsewhere`."""

    elsewhere: tuple[str, ...] = ()

    def check(self, columns: Sequence[Column]) -> None:
        super().check([*columns, *map(Column, self.elsewhere)])


def _bounds(option: str, given: Bounds) -> dict[str, float]:
    if given is None:
        return {}
    pairs: Iterable[tuple[str, float | str]]
    if isinstance(given, Mapping):
        pairs = given.items()
    else:
        texts = [str(given)] if isinstance(given, int | float | str) else given
        pairs = [text.rpartition("=")[::2] for text in texts]
    bounds = {}
    for column, value in pairs:
        try:
            bound = float(value)
        except ValueError:
            bound = -1.0
        if not (isfinite(bound) and bound >= 0.0):
            remedy = "Give a number of at least 0, or COLUMN=NUMBER."
            raise LanderError(f"cannot be {quoted(value)}", option, remedy)
        bounds[column if isinstance(column, OptionalColumn) else column.strip() or _REST] = bound
    return bounds
