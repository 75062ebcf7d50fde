"""`verify --video`: each flip as a video of the stored flight beside today's."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from lander_cli.backends.engine import running
from lander_cli.backends.resimulator import Resimulator, mission_beside
from lander_cli.errors import LanderError, suppress_warnings, warn
from lander_cli.files import PathLike
from lander_cli.flight.reader import load
from lander_cli.flight.tolerance import Tolerance
from lander_cli.gate.results import Report, Result
from lander_cli.gate.verify import Verifier
from lander_cli.missions.overrides import Overrides
from lander_cli.reports.causes import CauseLine, cause_lines
from lander_cli.video.batch import output_names
from lander_cli.video.cast import Cast, renamed
from lander_cli.video.options import MAX_TEXT, Options
from lander_cli.video.renderer import render_cast

_LONGEST = 12.0  # seconds of video, before the outro


def film_flips(
    report: Report[Result], folder: PathLike, engine: str | None, engine_timeout: float | None
) -> Iterator[Path]:
    """Write an MP4 for each flight whose outcome changed, and yield its path.

    A flight that cannot be filmed gets a warning, so the report's verdict stands.
    """
    request, causes = report.request, cause_lines(report)
    # Every flight is named, so that a video keeps its name whichever others flip.
    ordered = sorted(report.results, key=lambda result: result.path)
    names = output_names([Path(r.path) for r in ordered], [Path(path) for path in request.paths])
    flips = [(result, name) for result, name in zip(ordered, names, strict=True) if result.flipped]
    if not flips:
        return
    changes = Overrides(request.settings, request.config)
    changes = changes.skipping_unknown(changes.given_keys())
    with running(engine, engine_timeout, request.engine_protocol if engine else None) as program:
        verifier = Verifier(Resimulator(changes, program), Tolerance(), request.refly)
        for result, name in flips:
            try:
                cast = _before_and_after(result, verifier)
            except LanderError as error:
                warn(f"no video of {error.about(result.path)}")
                continue
            first, last, _ = cast.extent
            options = Options(
                title=cast.views[0].name if result.name is None else result.name,
                caption=((first, caption_of(result, causes)),),
                duration=_LONGEST if last - first > _LONGEST else None,
            )
            render_cast(cast, output := Path(folder, f"{name}.mp4"), options)
            yield output


def caption_of(result: Result, causes: Mapping[str, CauseLine]) -> str:
    """Return what changed: the causes that this flight shows, or else the keys that were edited."""
    named = [causes[name].summary for name in result.causes if name in causes]
    edited = [f"{key.name} {key.expected} -> {key.actual}" for key in result.changed_keys]
    text = "; ".join(named or edited) or "The cause was not found."
    return text if len(text) <= MAX_TEXT else f"{text[: MAX_TEXT - 1]}…"


def _before_and_after(result: Result, verifier: Verifier) -> Cast:
    if result.sweep:
        raise LanderError("it is a sweep", remedy="Store one of its cases with `sweep --case`.")
    before = load(result.path)
    with suppress_warnings():
        after = verifier.examine(result.path, before, mission_beside(Path(result.path)))[1]
    if after.hash != result.hash:
        raise LanderError("it came out differently when it was flown again")
    return Cast.of(renamed(before, "stored"), beside=renamed(after, "today"))
