"""What a report says of each hunk of a diff, and of each flight that a search found."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from lander_cli.analysis.causes.cause import Cause
from lander_cli.flight.divergence import Divergence

Effect = Literal["flips", "drifts", "unknown", "not_run", "none"]  # the most harmful first


@dataclass(frozen=True)
class Together:
    """Hunks that flip some flights, of which none can be left out."""

    hunks: tuple[str, ...]
    flips: tuple[str, ...]


@dataclass(frozen=True)
class Change:
    """One hunk. docs/causes.md describes the fields; `needs` is the JSON's `with`."""

    file: str
    lines: tuple[int, int]
    effect: Effect
    text: str = ""
    flights: tuple[str, ...] = ()
    flips: tuple[str, ...] = ()
    needs: Annotated[tuple[str, ...], Field(alias="with")] = ()
    causes: tuple[Cause, ...] = ()
    detail: str = ""
    undoes: tuple[str, ...] = ()
    together: tuple[Together, ...] = ()
    not_run: tuple[tuple[int, int], ...] = ()
    breaks: tuple[str, ...] = ()
    later: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return name_of(self.file, self.lines)

    def summary(self) -> dict[str, Any]:
        return {"with" if key == "needs" else key: value for key, value in asdict(self).items()}


@dataclass(frozen=True)
class Found:
    """A flight that no corpus holds, on which the two builds differ."""

    path: str | None  # None unless it was kept
    source: str  # the stored flight that it was varied from
    changes: tuple[str, ...]  # the names of the hunks that make the difference
    stored_outcome: str  # on the old build
    outcome: str | None  # None if the new build fails
    first_divergence: Divergence | None = None
    error: str | None = None


@dataclass(frozen=True)
class Since:
    """All that `--since` adds to a report."""

    changes: tuple[Change, ...] = ()
    found: tuple[Found, ...] = ()
    reproduced: bool = True  # whether the revision gives the stored flights; if not, none is blamed
    tried: int = 0  # variations, by the search
    detail: str = ""  # why some hunks, or all, could not be tried
    measured: bool = True  # whether it is known which lines of a game the flights run
    search_error: str = ""  # why the search that was asked for could not be done

    @property
    def unrun(self) -> int:
        """How many hunks `--strict` fails on."""
        return sum(
            bool(c.not_run) or c.effect == "not_run" or not self.measured for c in self.changes
        )

    def summary(self) -> dict[str, Any]:
        return asdict(self) | {"changes": [change.summary() for change in self.changes]}


def name_of(file: str, lines: tuple[int, int]) -> str:
    first, last = lines
    return f"{file}:{first}" if last <= first else f"{file}:{first}-{last}"
