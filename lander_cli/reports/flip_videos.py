"""`verify --video`: each flip as a video of the stored flight beside today's."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from lander_cli.backends.engines.program import EngineError
from lander_cli.errors import LanderError, warn
from lander_cli.files import PathLike, write_as_new
from lander_cli.flight.model import Flight
from lander_cli.reports.causes import CauseLine, cause_lines, lines_of
from lander_cli.reports.report import Report
from lander_cli.reports.results import Fetch, Result
from lander_cli.text import printable
from lander_cli.video.batch import output_names
from lander_cli.video.cast import Cast, renamed
from lander_cli.video.options import MAX_TEXT, VideoOptions
from lander_cli.video.painters import Projector
from lander_cli.video.renderer import render_cast

_LONGEST = 12.0  # seconds of video, before the outro


def film_flips(
    report: Report[Result],
    folder: PathLike,
    fetch: Fetch,
    builds: tuple[Projector, Projector] | None = None,
) -> Iterator[Path]:
    """Write an MP4 for each flight whose outcome changed, and yield its path.

    A flight that cannot be filmed gets a warning, so the report's verdict stands. `builds` give
    a game's own pictures: the old one's, and today's.
    """
    request, causes = report.request, cause_lines(report)
    # Every flight is named, so that a video keeps its name whichever others flip.
    ordered = sorted(report.results, key=lambda result: result.path)
    names = output_names([Path(r.path) for r in ordered], [Path(path) for path in request.paths])
    flips = [(result, name) for result, name in zip(ordered, names, strict=True) if result.flipped]
    for result, name in flips:
        try:
            before, after = fetch(result)
            cast = Cast.of(renamed(before, "stored"), beside=renamed(after, "today"))
        except LanderError as error:
            warn(f"no video of {error.about(result.path)}")
            continue
        first, last, _ = cast.extent
        options = VideoOptions(
            title=cast.views[0].name if result.name is None else result.name,
            caption=((first, _lines_of(result, report) or caption_of(result, causes)),),
            duration=_LONGEST if last - first > _LONGEST else None,
        )
        projector = builds and partial(_of_its_build, dict(zip(cast.views, builds, strict=True)))
        film = partial(render_cast, cast, options=options, projector=projector)
        try:
            yield write_as_new(Path(folder, f"{name}.mp4"), film)
        except EngineError as error:  # a build does not play it so
            warn(f"no video of {error.about(result.path)}")


def _of_its_build(builds: Mapping[Flight, Projector], flight: Flight) -> Callable[[float], Any]:
    return builds[flight](flight)


def _lines_of(result: Result, report: Report[Result]) -> str:
    named = (
        f"{change.name}  {change.text}"
        for change in report.changes
        if result.path in change.flights
    )
    return printable("; ".join(named))[:MAX_TEXT]


def caption_of(result: Result, causes: Mapping[str, CauseLine]) -> str:
    """Return what changed: the causes that this flight shows, or else the keys that were edited."""
    named = [line.summary for line in lines_of(result, causes)]
    edited = [f"{key.name} {key.expected} -> {key.actual}" for key in result.changed_keys]
    text = "; ".join(named or edited) or "The cause was not found."
    return text if len(text) <= MAX_TEXT else f"{text[: MAX_TEXT - 1]}…"
