"""`render` for many flights: a folder of videos or pictures."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lander_cli.batch.finding import Paths, Shard, as_paths, find_flights
from lander_cli.batch.workers import Progress, cores, mapped
from lander_cli.errors import LanderError, quietly, quoted, suggest
from lander_cli.files import PathLike, shown
from lander_cli.flight.flying import as_flight
from lander_cli.flight.record import Flight
from lander_cli.video.options import DEFAULTS, Options
from lander_cli.video.rendering import Source, announced, film


@dataclass(frozen=True, slots=True)
class Filmed:
    path: str
    output: str | None  # None if it could not be written
    error: str | None = None


def film_all(
    paths: Paths,
    folder: PathLike,
    options: Options,
    *,
    format: str = "mp4",
    ghosts: Sequence[Source] = (),
    only: Sequence[str] | None = None,
    shard: str | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> list[Filmed]:
    """Render each flight to a file of its name in `folder`. A bad one does not stop the rest."""
    suffix = f".{format.lower().removeprefix('.')}"
    if suffix not in DEFAULTS:
        remedy = suggest(format, [known[1:] for known in DEFAULTS])
        raise LanderError(f"cannot be {quoted(format)}", "--format", remedy)
    if Path(folder).suffix.lower() in DEFAULTS or os.path.isfile(folder):
        remedy = "Name a folder, and choose the type of file with --format."
        raise LanderError("is a file, but each flight needs its own", shown(folder), remedy)
    options.check(suffix)
    others = [as_flight(ghost) for ghost in ghosts]
    # Names are given out before sharding, so that shards which share a folder never clash.
    flights = find_flights(paths, only)
    outputs = [Path(folder, f"{name}{suffix}") for name in _names(flights, as_paths(paths))]
    work = (Shard.parse(shard) or Shard(1, 1)).of(list(zip(flights, outputs, strict=True)))
    for flight, output in work if suffix != ".png" else ():
        with suppress(LanderError):  # it is reported when its turn comes
            announced(as_flight(flight), output, options)
    if jobs is None:
        jobs = max(1, min(cores(), len(work) // (20 if suffix == ".png" else 1)))
    # Nothing is simulated, so no worker need compile.
    return list(mapped(partial(_film_one, options, others), work, jobs, progress, 0, scheduler))


def _names(flights: Sequence[Path], paths: Sequence[Path]) -> list[str]:
    """Each flight's path below the folder that it was found in, numbered if that is taken."""
    folders = [path for path in paths if os.path.isdir(path)]
    names, taken = [], set()
    for flight in flights:
        root = next((folder for folder in folders if folder in flight.parents), flight.parent)
        name = stem = str(flight.relative_to(root)).removesuffix(flight.suffix)
        copy = 1
        while name.casefold() in taken:
            copy += 1
            name = f"{stem}-{copy}"
        taken.add(name.casefold())
        names.append(name)
    return names


def _film_one(options: Options, ghosts: Sequence[Flight], job: tuple[Path, Path]) -> Filmed:
    flight, output = job
    try:
        with quietly():
            film(flight, output, options, ghosts)
    except LanderError as error:
        return Filmed(str(flight), None, error.about(str(flight)))
    return Filmed(str(flight), str(output))
