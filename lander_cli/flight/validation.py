"""What must be true of a stored flight, beyond its digests: any program can compute those.

Each check raises ValueError with the fault.
"""

from math import inf
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from lander_cli.flight.cells import MAX_CELL_TEXT
from lander_cli.flight.header import Header
from lander_cli.model.schema import BODY, NO_BODY, Column, Frames
from lander_cli.model.settings import MAX_FRAMES
from lander_cli.tables.footer import columns_of

_TYPES = {"float64": "DOUBLE", "int64": "INT64", "uint64": "INT64"}
_LATEST = 2e15  # seconds; no table can give more
# A page holds 8 bytes a row and a header; no flight's column needs more than this.
_BYTES_A_ROW, _SPARE_BYTES, _MOST_BYTES = 16, 4_000_000, 1_000_000_000
MAX_CELLS = 200_000_000  # that are read at once


def validate_layout(header: Header, footer: pq.FileMetaData) -> None:
    """Check the footer alone, so that a small file is never unpacked into a huge one."""
    kind, mission, origin = header.kind, header.mission, header.origin
    stored = list(columns_of(footer))
    names = [column.path for column in stored]
    places = [_place_of(column, names, stored) for column in header.columns]
    groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
    rows = sum(group.num_rows for group in groups)
    if not groups or min(group.num_rows for group in groups) < 1:
        raise ValueError("it has no rows, or a row group with none")
    if not kind.several_rows and rows > MAX_FRAMES + 1:
        raise ValueError(f"{rows:,} rows are over the limit of {MAX_FRAMES:,} frames")
    most = (mission.sim.last_frame + 1) * kind.rows_a_frame(mission)[1]
    if rows > most and origin.source != "import":
        raise ValueError(f"it has {rows:,} rows, but its mission can give only {most:,}")
    at_once = max(group.num_rows for group in groups) if kind.several_rows else rows
    if at_once * len(places) > MAX_CELLS:
        raise ValueError(f"{at_once:,} rows of {len(places)} columns are too many to read at once")
    for group in groups:
        for place, column in zip(places, header.columns, strict=True):
            chunk, a_row = group.column(place), _BYTES_A_ROW
            a_row += 4 * MAX_CELL_TEXT if column.role == "extra" and column.labels else 0
            if chunk.num_values != group.num_rows:
                raise ValueError(f"column {chunk.path_in_schema} is not as long as the others")
            if chunk.total_uncompressed_size > min(
                a_row * group.num_rows + _SPARE_BYTES, _MOST_BYTES
            ):
                raise ValueError(
                    f"column {chunk.path_in_schema} unpacks to "
                    f"{chunk.total_uncompressed_size / 1e6:,.0f} MB, over the limit for its rows"
                )


def _place_of(column: Column, names: list[str], stored: list[pq.ColumnSchema]) -> int:
    if (count := names.count(column.name)) != 1:
        raise ValueError(f"it has {'more than one' if count else 'no'} column {column.name}")
    place = names.index(column.name)
    if stored[place].physical_type != ("BYTE_ARRAY" if column.labels else _TYPES[column.dtype]):
        raise ValueError(f"column {column.name} is not {'text' if column.labels else column.dtype}")
    return place


class RowValidator:
    """Validates a flight's rows, which it takes in order, in blocks of any size."""

    def __init__(self, header: Header) -> None:
        kind, mission, origin = header.kind, header.mission, header.origin
        self._kind, self._mission, self._columns = kind, mission, header.columns
        self._events = header.events
        self._imported = origin.source == "import"
        self._our_clock = not (self._imported or origin.engine)
        if self._imported and kind.several_rows:
            raise ValueError(f"a {mission.kind} flight cannot be an import")
        self._last: Frames | None = None
        self._in_frame = 0  # how many rows the last frame has so far

    def take(self, block: Frames) -> None:
        self._check_values(block)
        names = ("frame", "t", BODY) if self._kind.several_rows else ("frame", "t")
        rows = {name: block[name] for name in names}
        if self._last is None:
            _require(rows["frame"][0] == 0 and rows["t"][0] == 0.0, "it does not start at 0")
        else:
            rows = {name: np.concatenate((self._last[name], rows[name])) for name in names}
        frame, t = rows["frame"], rows["t"]
        steps = frame[1:] - frame[:-1]
        _require((t[1:] >= t[:-1]).all() and t[-1] <= _LATEST, "its times are not in order")
        if self._kind.several_rows:
            self._check_crowd(rows, steps)
        else:
            _require((steps == 1).all(), "its frames do not count up from 0")
        if self._our_clock:
            sim = self._mission.sim
            on_time = frame[-1] <= sim.last_frame and t[-1] * sim.rate <= sim.last_frame + 1
            _require(on_time, "it goes on after its mission's sim.max_time")
        self._last = {name: values[-1:].copy() for name, values in rows.items()}

    def finish(self) -> None:
        assert self._last is not None
        for key in ("t", "frame"):
            marks = [0, *(getattr(event, key) for event in self._events), self._last[key][0].item()]
            _require(marks == sorted(marks), "its events are out of order, or outside the flight")
        if self._kind.several_rows:
            self._check_count(self._in_frame)
        else:
            _require(self._last["t"][0] > 0.0 or not self._imported, "it lasts no time")

    def _check_values(self, block: Frames) -> None:
        ranges = {control.name: (control.low, control.high) for control in self._kind.controls}
        for column in self._columns:
            if column.labels:
                continue
            name, values = column.name, block[column.name]
            if column.bounds[0] > 0.0:  # the row of a frame with no bodies holds 0
                values = np.where(block[BODY] == NO_BODY, column.bounds[0], values)
            # As `min` and `max`, NaN included, in a third of the time.
            low, high = values.item(values.argmin()), values.item(values.argmax())
            if low != low:
                recorded = self._imported or not column.declared
                _require(recorded and name not in ("t", "x", "y"), f"column {name} has gaps")
                low, high = np.fmin.reduce(values), np.fmax.reduce(values)
            least, most = ranges.get(name, column.bounds)
            if column.dtype == "int64" and column.declared and not self._mission.for_engine:
                least = NO_BODY if name == BODY else 0
            if low == -inf or high == inf or low < least or high > most:
                worst = low if low < least or low == -inf else high
                raise ValueError(f"column {name} holds {worst:g}")

    def _check_crowd(self, rows: Frames, steps: Any) -> None:
        body, t, same = rows[BODY], rows["t"], steps == 0
        in_order = (steps >= 0) & np.where(same, body[1:] > body[:-1], t[1:] > t[:-1])
        _require(in_order.all(), "its frames or bodies are not in order")
        _require(body.max() < self._kind.rows_a_frame(self._mission)[1], "it has unknown bodies")
        counts = np.diff(np.flatnonzero(~same), prepend=-1, append=len(steps))
        counts[0] += max(self._in_frame - 1, 0)
        if len(counts) > 1:
            self._check_count(counts[:-1].min())
        self._in_frame = int(counts[-1])

    def _check_count(self, rows: int) -> None:
        least = self._kind.rows_a_frame(self._mission)[0]
        _require(rows >= least, f"a frame has {rows:,} of its mission's {least:,} lasting bodies")


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
