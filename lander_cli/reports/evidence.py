"""Pictures of the worst results."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from lander_cli.errors import LanderError
from lander_cli.flight.model import Flight
from lander_cli.reports.charts import comparison_chart, path_chart
from lander_cli.reports.results import CheckResult, Fetch, Result
from lander_cli.video.drawable import check_drawable
from lander_cli.video.renderer import render

_CLIP_SIZE = (480, 270)
_CLIP_SECONDS = 4.0


@dataclass(frozen=True)
class Evidence:
    chart: bytes  # SVG
    narrow_chart: bytes  # the same for a phone
    clip: bytes  # GIF
    caption: str


def evidence_for(command: str, result: Result | CheckResult, fetch: Fetch) -> Evidence:
    """Draw one result. Raises LanderError if that cannot be done."""
    before, after = fetch(result)
    check_drawable(before, after)

    if isinstance(result, CheckResult):
        wide, narrow = (path_chart(after, narrow) for narrow in (False, True))
        return Evidence(wide, narrow, _clip(after, [], _end_of(after)), "The last seconds.")
    labels = ("A", "B") if command == "diff" else ("stored", "today")
    # Up to just after the first of them ends, which is where they part most plainly.
    end = min(_end_of(after), _end_of(before) + 1.5)
    caption = f"Solid: {labels[1]}. Ghost: {labels[0]}."
    wide, narrow = (comparison_chart(before, after, labels, narrow) for narrow in (False, True))
    return Evidence(wide, narrow, _clip(after, [before], end), caption)


def _end_of(flight: Flight) -> float:
    return float(flight.outline["t"][-1])


def _clip(flight: Flight, ghosts: list[Flight], end: float) -> bytes:
    start = max(0.0, end - max(_CLIP_SECONDS, 0.1 * end))
    try:
        scratch = tempfile.TemporaryDirectory()
    except OSError as error:
        cause = f"cannot hold a clip ({error.strerror})"
        raise LanderError(cause, "the temporary folder", "Point TMPDIR at free space.") from None
    with scratch as folder:
        path = Path(folder, "clip.gif")
        render(
            flight,
            path,
            size=_CLIP_SIZE,
            fps=16,
            start=start,
            end=end,
            duration=_CLIP_SECONDS,
            outro=1.5,
            ghost=ghosts,
        )
        return path.read_bytes()
