"""Autopilots' binary logs: PX4's ULog through pyulog, and ArduPilot's DataFlash through pymavlink.

Such a log holds many streams, each on its own times. The table has a row for each estimate of the
position, with the attitude and the land detector's latest word beside it.
"""

import io
import tempfile
from collections.abc import Callable, Mapping
from contextlib import closing, redirect_stderr, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from lander_cli.errors import LanderError
from lander_cli.tables.columnar import table_of_arrow
from lander_cli.tables.table import Table

Stream = Mapping[str, Any]  # an array for each field

_POSITION, _ATTITUDE, _LANDED = (
    "vehicle_local_position",
    "vehicle_attitude",
    "vehicle_land_detected",
)
_ESTIMATES = ("XKF1", "NKF1", "EKF1")  # of ArduPilot's three generations of filter, newest first
_LANDED_BY_EVENT = {18: 1.0, 28: 0.0}  # LAND_COMPLETE and NOT_LANDED


def _ulog_columns(data: bytes) -> Stream:
    from pyulog import ULog

    log = ULog(io.BytesIO(data), [_POSITION, _ATTITUDE, _LANDED])
    topics = {each.name: each.data for each in log.data_list if each.multi_id == 0}
    if _POSITION not in topics:
        return {}
    columns = dict(topics[_POSITION])
    times = columns["timestamp"]
    if attitude := topics.get(_ATTITUDE):
        w, x, y, z = (_latest(times, attitude["timestamp"], attitude[f"q[{i}]"]) for i in range(4))
        columns["roll"] = np.degrees(np.arctan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)))
        columns["pitch"] = np.degrees(np.arcsin(np.clip(2 * (w * y - z * x), -1.0, 1.0)))
        columns["yaw"] = np.degrees(np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)))
    if detector := topics.get(_LANDED):
        columns["landed"] = _latest(times, detector["timestamp"], detector["landed"])
    return columns


def _dataflash_columns(data: bytes) -> Stream:
    from pymavlink.DFReader import DFReader_binary

    class Reader(DFReader_binary):  # type: ignore[misc]
        # The compiled indexer writes a line to the terminal for every damaged byte.
        init_arrays_fast = DFReader_binary.init_arrays

    estimates: dict[str, list[dict[str, Any]]] = {name: [] for name in _ESTIMATES}
    landed = np.nan  # an old log's events have no times, only their place among the other messages
    copter = False  # if so, every take-off has its event
    with tempfile.TemporaryDirectory() as folder:  # pymavlink reads nothing but a real file
        (path := Path(folder, "log.bin")).write_bytes(data)
        with closing(Reader(str(path))) as log:
            while message := log.recv_match(type=[*_ESTIMATES, "EV", "MSG"], strict=True):
                fields = message.to_dict()
                if (name := fields.pop("mavpackettype")) == "EV":
                    landed = _LANDED_BY_EVENT.get(fields["Id"], landed)
                    # A copter disarms as it lands, and may then log no further estimate.
                    for before in filter(None, estimates.values()) if landed == 1.0 else ():
                        before[-1]["landed"] = landed
                elif name == "MSG":
                    copter |= "Copter" in str(fields["Message"])
                elif not fields.get("C"):  # the filter's first core
                    estimates[name].append(fields | {"landed": landed})
    rows: list[dict[str, Any]] = next((rows for rows in estimates.values() if rows), [{}])
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    said = columns.pop("landed", np.zeros(0))
    if not np.isnan(said).all():
        columns["landed"] = np.nan_to_num(said, nan=float((said == 0.0).any()))
    elif copter and len(said):
        columns["landed"] = np.ones(len(said))
    return columns


def _latest(times: Any, own_times: Any, values: Any) -> Any:
    """Return the latest value at each time. The first also stands for any time before it."""
    return np.append(values[0], values).astype(float)[
        np.searchsorted(own_times, times, side="right")
    ]


class _Format(NamedTuple):
    title: str
    library: str
    position: str  # the stream without which there is no flight
    columns: Callable[[bytes], Stream]


_FORMATS = {
    b"ULog\x01\x12\x35": _Format("a PX4 log", "pyulog", _POSITION, _ulog_columns),
    b"\xa3\x95\x80": _Format(
        "an ArduPilot log", "pymavlink", " or ".join(_ESTIMATES), _dataflash_columns
    ),
}


def read_autopilot_log(data: bytes, path: str) -> Table | None:
    """Return the table of a binary log, or None if the file is no such log."""
    found = next((each for start, each in _FORMATS.items() if data.startswith(start)), None)
    if found is None:
        return None
    if find_spec(found.library) is None:
        cause = f"is {found.title}, which needs lander's extra `logs`"
        raise LanderError(cause, path, 'In a clone of lander: pip install ".[logs]"')
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # both libraries print
            columns = found.columns(data)
    except MemoryError:
        raise
    except Exception as error:  # they pass on whatever unpacking a damaged message raises
        cause = f"is {found.title} that is damaged ({str(error)[:120]})"
        raise LanderError(cause, path, "Download it from the autopilot again.") from None
    if not columns:
        cause = f"is {found.title} with no estimate of the position ({found.position})"
        raise LanderError(cause, path, "Use the log of a flight, with that message turned on.")
    cells = pa.table({name: np.ascontiguousarray(values) for name, values in columns.items()})
    return table_of_arrow(path, cells, np.arange(1, len(cells) + 1), "record")
