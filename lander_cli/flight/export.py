"""A flight's frames as CSV or JSON Lines, with every digit that a float64 needs."""

import csv
import json

from lander_cli.files import PathLike, atomic_write, check_outputs, suffix_of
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
    lists = list(flight.entities.index.lists)
    with atomic_write(output) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        if suffix == ".csv":
            writer.writerow(map(as_cell, [*(column.name for column in flight.columns), *lists]))
        for batch in (
            batch
            for table in flight.tables()
            for batch in table.to_batches(_ROWS_AT_ONCE // (40 if lists else 1))
        ):
            if suffix == ".csv":
                cells = batch.to_pydict()
                for name in (column.name for column in flight.columns if column.labels):
                    cells[name] = map(as_cell, cells[name])
                for name in lists:
                    cells[name] = map(json.dumps, cells[name])
                writer.writerows(zip(*cells.values(), strict=True))
            else:
                file.writelines(json.dumps(row) + "\n" for row in batch.to_pylist())
