"""`render` for many flights: a folder of videos or pictures."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lander_cli.errors import LanderError, quoted, suggest, suppress_warnings
from lander_cli.files import PathLike, display_path, write_as_new, write_bytes
from lander_cli.flight.discovery import Paths, Shard, as_paths, find_drawable
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import as_flight
from lander_cli.machine import cores
from lander_cli.video.cast import ghosts_apart
from lander_cli.video.options import FORMATS, PAGE, VideoOptions
from lander_cli.video.renderer import Source, checked_timeline, render_file
from lander_cli.video.theme_file import load_theme
from lander_cli.workers.parallel import Progress, parallel_map


@dataclass(frozen=True, slots=True)
class Rendered:
    path: str
    output: str | None  # None if it could not be written
    error: str | None = None


def render_folder(
    paths: Paths,
    folder: PathLike,
    options: VideoOptions,
    *,
    format: str = "mp4",
    ghosts: Sequence[Source] = (),
    force: bool = False,
    only: Sequence[str] | None = None,
    shard: str | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> list[Rendered]:
    """Render each flight to a file of its name in `folder`. A bad one does not stop the rest.

    A file that is there already is replaced only by `force`.
    """
    suffix = f".{format.lower().removeprefix('.')}"
    if suffix not in FORMATS:
        remedy = suggest(format, [known[1:] for known in FORMATS])
        raise LanderError(f"cannot be {quoted(format)}", "--format", remedy)
    if Path(folder).suffix.lower() in FORMATS or os.path.isfile(folder):
        remedy = "Name a folder, and choose the type of file with --format."
        raise LanderError("is a file, but each flight needs its own", display_path(folder), remedy)
    options.check(suffix)
    if options.theme is not None:
        load_theme(options.theme)  # so that a bad one is reported once
    others = ghosts_apart(ghosts)
    # Names are given out before sharding, so that shards which share a folder never clash.
    flights = find_drawable(paths, only)
    outputs = [Path(folder, f"{name}{suffix}") for name in output_names(flights, as_paths(paths))]
    index, count = Shard.parse(shard) if shard else (1, 1)
    work = list(zip(flights, outputs, strict=True))[index - 1 :: count]
    for flight, output in work if suffix not in (".png", PAGE) else ():
        with suppress(LanderError):  # it is reported when its turn comes
            checked_timeline(as_flight(flight), output, options)
    if jobs is None:
        jobs = max(1, min(cores(), len(work) // (20 if suffix in (".png", PAGE) else 1)))
    render = partial(_render_one, options, others, force)
    with _marker_in(folder) if scheduler else nullcontext() as marker:
        done = parallel_map(
            render, work, jobs, progress, scheduler, files=lambda job: [job[0], marker or ""]
        )
        return list(done)


@contextmanager
def _marker_in(folder: PathLike) -> Iterator[Path]:
    """Yield a new hidden file. A worker that sees it writes to this machine's own folder."""
    marker = Path(folder, f".{os.urandom(8).hex()}.part")
    write_bytes(marker, b"")
    try:
        yield marker
    finally:
        marker.unlink(missing_ok=True)


def output_names(flights: Sequence[Path], paths: Sequence[Path]) -> list[str]:
    """Return each flight's path below the folder that it was found in, numbered if taken."""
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


def _render_one(
    options: VideoOptions, ghosts: Sequence[Flight], force: bool, job: tuple[Path, Path]
) -> Rendered:
    flight, output = job
    try:
        with suppress_warnings():
            render = partial(render_file, flight, options=options, ghosts=ghosts)
            if force:
                render(output)
            else:
                output = write_as_new(output, render)
    except LanderError as error:
        return Rendered(str(flight), None, error.about(str(flight)))
    return Rendered(str(flight), str(output))
