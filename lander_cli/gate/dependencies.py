"""The files that a flight depends on, and the flights that depend on each other."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from lander_cli.errors import LanderError
from lander_cli.files import PathLike
from lander_cli.flight.discovery import mission_beside
from lander_cli.flight.model import Flight
from lander_cli.missions.loader import Recipe


def inputs_among(flights: Sequence[Path]) -> dict[Path, list[Path]]:
    """Return, for each flight, the others whose controls its mission flies."""
    by_file: dict[str, list[Path]] = {}
    for path in flights:
        by_file.setdefault(os.path.realpath(path), []).append(path)
    inputs: dict[Path, list[Path]] = {path: [] for path in flights}
    for path in flights:
        with suppress(LanderError):  # it is reported when its turn comes
            files = Recipe.of(toml).files() if (toml := mission_beside(path)) else []
            read = {os.path.realpath(file) for file in files} - {os.path.realpath(path)}
            inputs[path] = [other for file in sorted(read) for other in by_file.get(file, ())]
    return inputs


def in_order(inputs: dict[Path, list[Path]]) -> Iterator[tuple[Path, ...]]:
    """Yield groups of flights, each of which depends only on those before."""
    sorter = TopologicalSorter(inputs)
    try:
        sorter.prepare()
    except CycleError as error:
        cause = f"flights are each other's inputs: {' -> '.join(map(str, error.args[1]))}"
        raise LanderError(cause, remedy="Give one of their missions other controls.") from None
    while group := sorter.get_ready():
        yield group
        sorter.done(*group)


def shared_links(flights: Sequence[Path]) -> dict[Path, Path]:
    """Return each flight that is a link to another's file, with the other mission or flight."""
    owners = {os.path.realpath(path): path for path in flights if not os.path.islink(path)}
    shared = {}
    for link in filter(os.path.islink, flights):
        target = Path(os.path.realpath(link))
        ours, theirs = mission_beside(link), mission_beside(target)
        if theirs and not (ours and ours.resolve() == theirs.resolve()):
            shared[link] = theirs
        elif (owner := owners.setdefault(str(target), link)) != link and not theirs:
            shared[link] = owner
            if os.path.islink(owner):
                shared[owner] = link
    return shared


def files_behind(source: Flight | Path) -> list[PathLike]:
    """Return every file that decides the result for a flight, or would if it were there."""
    if isinstance(source, Flight):
        return []
    files: list[PathLike] = [source, source.parent / f"{source.stem}.toml"]
    with suppress(LanderError):  # it is reported when its turn comes
        files += Recipe.of(toml).sources() if (toml := mission_beside(source)) else ()
    return files
