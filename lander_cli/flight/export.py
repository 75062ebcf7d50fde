"""A flight's frames as CSV or JSON Lines, with every digit that a float64 needs."""

import csv
import json

from lander_cli.files import PathLike, atomic_write, check_outputs, suffix_of
from lander_cli.flight.arrow import arrow_table
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import as_flight
from lander_cli.text import as_cell

_ROWS_AT_ONCE = 10_000


def export(flight: Flight | PathLike, output: PathLike) -> None:
    """Write every column of a flight as a table, with all the digits of each number.

    Args:
        flight: A flight, or the path of a stored one.
        output: The file to write, ending in `.csv` or `.jsonl`.
    """
    suffix = suffix_of(output, (".csv", ".jsonl"))
    check_outputs([output], [flight])
    flight = as_flight(flight)
    tables = (arrow_table(flight.columns, block) for block in flight.blocks())
    with atomic_write(output) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        if suffix == ".csv":
            writer.writerow(as_cell(column.name) for column in flight.columns)
        for batch in (batch for table in tables for batch in table.to_batches(_ROWS_AT_ONCE)):
            if suffix == ".csv":
                cells = zip(flight.columns, batch.to_pydict().values(), strict=True)
                safe = (list(map(as_cell, values)) if c.labels else values for c, values in cells)
                writer.writerows(zip(*safe, strict=True))
            else:
                file.writelines(json.dumps(row) + "\n" for row in batch.to_pylist())
