"""A flight's frames as CSV or JSON Lines, with every digit that a float64 needs."""

import csv
import json

from lander_cli.files import PathLike, check_outputs, replacing, suffix_of
from lander_cli.flight.columns import arrow_table
from lander_cli.flight.flying import as_flight
from lander_cli.flight.record import Flight

_ROWS_AT_ONCE = 10_000


def export(flight: Flight | PathLike, output: PathLike) -> None:
    """Write the frames to a `.csv` or `.jsonl` file."""
    suffix = suffix_of(output, (".csv", ".jsonl"))
    check_outputs([output], [flight])
    flight = as_flight(flight)
    tables = (arrow_table(flight.kind.columns, block) for block in flight.blocks())
    with replacing(output) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        if suffix == ".csv":
            writer.writerow(column.name for column in flight.kind.columns)
        for batch in (batch for table in tables for batch in table.to_batches(_ROWS_AT_ONCE)):
            if suffix == ".csv":
                writer.writerows(zip(*batch.to_pydict().values(), strict=True))
            else:
                file.writelines(json.dumps(row) + "\n" for row in batch.to_pylist())
