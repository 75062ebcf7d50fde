"""`import --keep`: a log's own columns, stored as signals."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from lander_cli.errors import LanderError, quoted
from lander_cli.flight.metadata import MAX_NAME
from lander_cli.flight.validation import MAX_CELLS
from lander_cli.model.schema import Column
from lander_cli.numerics.jit import Floats
from lander_cli.tables.sheet import Sheet
from lander_cli.text import counted

MAX_SIGNALS = 200
_LARGEST = 1e100  # so that differences and charts cannot overflow


def kept_columns(
    sheet: Sheet, keep: Sequence[str], ours: Collection[str], imported: Collection[str]
) -> dict[int, tuple[Column, Floats]]:
    """Read the columns that `keep` names, by their index in the table.

    `ours` are the names of the flight's own columns, and `imported` those of them that the table
    gave. A signal is named after its header, with `log_` in front if that name is taken.
    """
    named = [index for name in keep if name != "all" for index in sheet.find(name)]
    kept: dict[int, tuple[Column, Floats]] = {}
    taken = set(ours)
    for index in range(len(sheet.headers)) if "all" in keep else dict.fromkeys(named):
        name = re.sub(r"\s+", " ", sheet.headers[index]).strip() or f"column_{index + 1}"
        if index not in named and name in imported and sheet.header(name) == sheet.headers[index]:
            continue  # the flight already has it, under the same name
        values, unit = sheet.as_written(index, required=index in named)
        if np.isnan(values).all() and index not in named:
            continue
        while name in taken:
            name = f"log_{name}"
        if len(name) > MAX_NAME or np.fmax.reduce(np.abs(values)) > _LARGEST:
            cause = f"{quoted(name)} has a name of over {MAX_NAME} characters or a value over 1e100"
            raise LanderError(cause, sheet.header_place, "Fix that column, or do not keep it.")
        taken.add(name)
        kept[index] = Column(name, unit, role="signal"), values
        if len(kept) > MAX_SIGNALS or len(taken) * len(sheet) > MAX_CELLS:
            raise LanderError(
                f"{counted(len(kept), 'kept column')} are over the limit of {MAX_SIGNALS}, "
                f"or of {MAX_CELLS:,} values in a flight",
                "--keep",
                "Name only the columns that you need.",
            )
    return kept
