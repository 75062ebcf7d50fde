"""Opens a sweep's table, and rebuilds the cases that it holds."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, Json, TypeAdapter

from lander_cli.errors import LanderError, report_out_of_memory
from lander_cli.files import display_path
from lander_cli.flight.metadata import SWEEP_KEY
from lander_cli.missions.bounds import check_shape
from lander_cli.missions.layers import Layer
from lander_cli.missions.loader import Recipe, restore_mission
from lander_cli.model.settings import Mission, Share
from lander_cli.sweeps.api import MAX_CASES
from lander_cli.sweeps.blocks import INVALID
from lander_cli.sweeps.case_table import CaseTable
from lander_cli.sweeps.source import Source, TableSource
from lander_cli.sweeps.table import FORMAT_VERSION
from lander_cli.sweeps.thresholds import Thresholds
from lander_cli.tables.footer import read_footer

_ROWS_AT_ONCE = 16_384
_MOST_COLUMNS = 2000


class _About(BaseModel):
    format_version: int
    mission: dict[str, Any]
    vary: dict[str, str]
    sample_seed: int
    hash: str
    engine: int | None = None  # the protocol, if another program simulated it
    blind: bool = False
    pilot_fails: bool = False
    min_success: Share | None = None
    max_invalid: Share | None = None
    source: Source | None = None
    # For a Python pilot's sweep: all that it read, and a digest of lander itself.
    needs: tuple[tuple[str, str, str], ...] = ()
    code: str | None = None
    cases: TableSource | None = None

    @property
    def varied(self) -> tuple[str, ...]:
        return (*(self.cases.keys if self.cases else ()), *self.vary)


@dataclass(frozen=True)
class StoredSweep:
    path: Path
    mission: Mission  # one like its cases', with some value for each varied key
    about: _About
    cases: int
    columns: tuple[str, ...]

    @classmethod
    def open(cls, path: Path) -> "StoredSweep":
        where = display_path(path)
        with _opened(path) as file:
            about: _About = TypeAdapter(Json[_About]).validate_python(
                (file.metadata.metadata or {})[SWEEP_KEY]
            )
            cases, columns = file.metadata.num_rows, tuple(file.schema_arrow.names)
            if not 1 <= cases <= MAX_CASES or len(set(columns)) != len(columns[:_MOST_COLUMNS]):
                raise ValueError("it has no cases, or too many cases or columns")
            if about.cases and cases % about.cases.rows:
                raise ValueError("it lacks some rows of its table of cases")
            needed = {
                "case",
                "outcome",
                "passed",
                "reasons",
                *(about.cases.keys if about.cases else ()),
            }
            if missing := needed.difference(columns):
                raise ValueError(f"it has no column {min(missing)}")
        if about.format_version > FORMAT_VERSION:
            cause = f"is in the newer sweep format {about.format_version}"
            raise LanderError(cause, where, "Upgrade lander.")
        check_shape(about.source.changes if about.source else (), f"{where}, overrides")
        check_shape(about.mission, source := f"{where}, stored mission")
        return cls(path, restore_mission(about.mission, source), about, cases, columns)

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(self.about.min_success, self.about.max_invalid)

    def verdicts(self) -> dict[str, bool]:
        """Hold its cases to its thresholds. Without a `min_success`, every one must succeed."""
        invalid = successes = 0
        for batch in self.batches():
            invalid += batch["outcome"].to_pylist().count(INVALID)
            successes += batch["passed"].to_pylist().count(True)
        least = 1.0 if self.about.min_success is None else self.about.min_success
        counts = self.cases, invalid, successes, self.about.cases.sharing if self.about.cases else 1
        return Thresholds(least, self.about.max_invalid).verdicts(*counts)

    def case_table(self) -> CaseTable | None:
        """Return the table of cases that it flew."""
        if not (table := self.about.cases):
            return None
        with _opened(self.path) as file:
            first = next(file.iter_batches(table.rows, columns=table.keys, use_threads=False))
            columns = {key: np.asarray(first[key], np.float64) for key in table.keys}
        return CaseTable(columns, table.rows, display_path(self.path), table.path(self.path))

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Yield the rows, in batches whose sizes depend only on the number of cases."""
        with _opened(self.path) as file:
            yield from file.iter_batches(_ROWS_AT_ONCE, use_threads=False)

    def recipe(self) -> Recipe:
        """Return the mission as it was written, before its terrain was filled in.

        A sweep that varies the seed needs that, to generate each case's own terrain.
        """
        values, source = self.mission.model_dump(), f"{display_path(self.path)}, stored mission"
        terrain = values.get("terrain") or {}
        for derived in ("points", "pads"), ("points",), ("pads",):
            unresolved = values | {"terrain": terrain | dict.fromkeys(derived)}
            with suppress(LanderError):
                if terrain and restore_mission(unresolved, source) == self.mission:
                    return Recipe((Layer(unresolved, source, resolved=True),))
        # The generator itself has changed, if it was used. Only noise also depends on the seed.
        seeded = "seed" in self.about.varied and not values.get("faults")
        if terrain and (seeded or any(key.startswith("terrain.") for key in self.about.varied)):
            values["terrain"] |= {"points": None, "pads": None}
        return Recipe((Layer(values, source, resolved=True),))


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    where = display_path(path)
    try:
        with report_out_of_memory(where), path.open("rb") as file:
            footer = read_footer(file, where)
            yield pq.ParquetFile(file, metadata=footer, page_checksum_verification=True)
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        detail = str(error).strip().partition("\n")[0][:160]
        remedy = "Restore it from a copy, or run its sweep again."
        raise LanderError(f"is not a whole sweep table ({detail})", where, remedy) from None
