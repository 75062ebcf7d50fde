"""`accept --summary`: a stable line of text for each flight, to read in a pull request."""

import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lander_cli.errors import LanderError
from lander_cli.files import (
    PathLike,
    check_writable,
    decode,
    display_path,
    locked,
    read_bytes,
    write_bytes,
)
from lander_cli.flight.reader import IsSweep, load
from lander_cli.text import counted, number, printable

MAX_MEGABYTES = 100
_HEADING = "# Written by `lander accept --summary`. One line for each flight."
_SEPARATOR = "\t"


def check_summary(path: PathLike | None) -> None:
    """Refuse, before any work, a file that cannot be written or is not a summary."""
    if path is not None:
        _lines_in(Path(path))
        check_writable(path)


def write_summary(path: PathLike, flights: Iterable[Path]) -> None:
    """Describe these flights as they are stored. Lines of other flights stay while those exist."""
    folder, ours = Path(path).absolute().parent, {}
    for flight in flights:
        with suppress(LanderError):  # the report has the error
            name = Path(os.path.relpath(flight, folder)).as_posix()
            ours[printable(name)] = printable(_line(flight))
    with locked(path):  # other shards write it too
        lines = {
            k: text for k, text in _lines_in(Path(path)).items() if (folder / k).exists()
        } | ours
        rows = [_HEADING, *(f"{name}{_SEPARATOR}{lines[name]}" for name in sorted(lines)), ""]
        write_bytes(path, "\n".join(rows).encode())


def _lines_in(path: Path) -> dict[str, str]:
    if not os.path.isfile(path):
        return {}
    first, *rest = decode(read_bytes(path, MAX_MEGABYTES), display_path(path)).splitlines() or [
        _HEADING
    ]
    if first != _HEADING:
        raise LanderError("is not a summary of flights", display_path(path), "Name a new file.")
    return dict(line.split(_SEPARATOR, 1) for line in rest if _SEPARATOR in line)


def _line(path: Path) -> str:
    try:
        flight = load(path)
    except IsSweep:
        return _sweep_line(path)
    parts = [flight.outcome + (f" ({', '.join(flight.reasons)})" if flight.reasons else "")]
    parts.append(f"after {number(flight.duration, 's')}")
    values = [
        f"{name} {number(value, flight.kind.unit_of(name))}"
        for name, value in (flight.touchdown or {}).items()
        if value is not None and name != "t"
    ]
    if values:
        parts.append(f"touchdown {', '.join(values)}")
    return "; ".join([*parts, f"hash {flight.hash[:12]}"])


def _sweep_line(path: Path) -> str:
    from lander_cli.sweeps.stored import StoredSweep

    sweep, outcomes = StoredSweep.open(path), Counter[str]()
    for batch in sweep.batches():
        outcomes.update(map(str, batch["outcome"].to_pylist()))
    tally = ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes.items()))
    return f"a sweep of {counted(sweep.cases, 'case')}: {tally}; hash {sweep.about.hash[:12]}"
