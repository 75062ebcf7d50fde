"""What was asked of a render, checked as far as it can be without the flight."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from math import isfinite

from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.files import PathLike
from lander_cli.video.painters import CAMERAS
from lander_cli.video.readouts import MAX_READOUTS
from lander_cli.video.units import SYSTEMS

Captions = str | Mapping[float, str] | Iterable[str | tuple[float, str]]

# The size and the pictures a second, unless others are asked for.
DEFAULTS = {
    ".gif": ((640, 360), 25.0),
    ".mp4": ((1280, 720), 30.0),
    ".png": ((1280, 720), 1.0),
    ".webm": ((1280, 720), 30.0),
    ".webp": ((640, 360), 25.0),
}
PAGE = ".html"
FORMATS = (*DEFAULTS, PAGE)
MAX_TEXT, MAX_CAPTIONS = 200, 1000  # characters in a title or a caption; captions in a video
OUTRO = 2.0
SHEET_TILE = (480, 270)
SMALLEST, LARGEST = (16, 16), (7680, 4320)

# Browsers slow a GIF's delays under 20 ms to 100 ms, and its longest delay is 655 s.
_FPS = {".gif": (0.01, 50), ".mp4": (0.01, 1000), ".webm": (0.01, 1000), ".webp": (0.01, 50)}
_PACES = ("slowmo", "speed", "duration")
_WINDOWS = ("slowmo_window", "slowmo_touchdown")


@dataclass(frozen=True)
class VideoOptions:
    """The arguments of `render`. None is an option that was not given."""

    size: tuple[int, int] | None = None
    fps: float | None = None
    slowmo: float | None = None
    slowmo_window: tuple[float, float] | None = None
    slowmo_touchdown: float | None = None
    speed: float | None = None
    duration: float | None = None
    start: float | None = None
    end: float | None = None
    at: float | None = None
    outro: float | None = None
    sheet: tuple[int, int] | None = None
    camera: str = "follow"
    zoom: float = 1.0
    hud: bool = True
    debug: bool = False
    readout: tuple[str, ...] = ()
    theme: PathLike | None = None
    units: str = "metric"
    title: str | None = None
    caption: tuple[tuple[float, str], ...] = ()
    game: PathLike | None = None
    watch: PathLike | None = None

    @property
    def paced(self) -> bool:
        """Whether the pace of the whole video was given. With a window, `slowmo` is only its."""
        slowed = self.slowmo and not self._given(*_WINDOWS)
        return bool(self.speed or self.duration or slowed)

    def size_for(self, suffix: str) -> tuple[int, int]:
        if self.size is None and self.sheet:
            columns, rows = self.sheet
            shrink = min(
                1, LARGEST[0] / (columns * SHEET_TILE[0]), LARGEST[1] / (rows * SHEET_TILE[1])
            )
            return columns * int(SHEET_TILE[0] * shrink), rows * int(SHEET_TILE[1] * shrink)
        width, height = self.size or DEFAULTS[suffix][0]
        return width, height

    def fps_for(self, suffix: str) -> float:
        return float(self.fps or DEFAULTS[suffix][1])

    def check(self, suffix: str) -> None:
        if suffix == PAGE:
            self._check_page()
            return
        self._check_effect(suffix)
        self._check_numbers()
        self._check_size(suffix)
        if len(self.readout) > MAX_READOUTS:
            raise LanderError(f"is over the limit of {MAX_READOUTS}", "--readout", "Name fewer.")
        if self.readout and not self.hud:
            raise LanderError("cannot take effect with --no-hud", "--readout", "Keep one.")
        for option, value, known in (
            ("--camera", self.camera, CAMERAS),
            ("--units", self.units, SYSTEMS),
        ):
            if value not in known:
                raise LanderError(f"cannot be {quoted(value)}", option, suggest(value, known))
        if self.watch and not self.game:
            raise LanderError("cannot take effect without --game", "--watch", "Leave it out.")
        self._check_texts()
        if self.fps is not None and not _FPS[suffix][0] <= self.fps <= _FPS[suffix][1]:
            least, most = _FPS[suffix]
            raise LanderError(
                f"a {suffix} plays from {least:g} to {most:g} pictures a second",
                "--fps",
                "Lower it, or write an MP4." if most < self.fps <= 1000 else "Choose within that.",
            )

    def _check_page(self) -> None:
        """A page is a diagram, so it needs no game, and one from the environment does no harm."""
        for each in fields(self):
            if (
                each.name not in ("title", "game", "watch")
                and getattr(self, each.name) != each.default
            ):
                remedy = "Leave it out: the page has its own controls."
                raise LanderError("cannot take effect on a page", _spelled(each.name), remedy)
        self._check_texts()

    def _check_texts(self) -> None:
        if len(self.caption) > MAX_CAPTIONS:
            raise LanderError(f"is over the limit of {MAX_CAPTIONS:,}", "--caption", "Give fewer.")
        captions = [("--caption", text) for _, text in self.caption]
        for option, text in (("--title", self.title or ""), *captions):
            if len(text) > MAX_TEXT:
                cause = f"is over the limit of {MAX_TEXT} characters"
                raise LanderError(cause, option, "Shorten it.")
        times = [t for t, _ in self.caption]
        if not all(map(isfinite, times)) or len(set(times)) < len(times):
            raise LanderError("needs a time of its own", "--caption", "Give each another number.")

    def _given(self, *names: str) -> list[str]:
        return [_spelled(name) for name in names if getattr(self, name) is not None]

    def _check_effect(self, suffix: str) -> None:
        if suffix != ".png":
            for option in self._given("at", "sheet"):
                remedy = "Write a .png, or cut the video with --start and --end."
                raise LanderError("cannot take effect on a video", option, remedy)
        else:
            for option in self._given("fps", "outro", *_PACES, *_WINDOWS):
                raise LanderError(
                    "cannot take effect on a .png", option, "Write a .gif or an .mp4."
                )
            for option in self._given("at") if self.sheet else ():
                raise LanderError("cannot take effect on a sheet", option, "Use --start and --end.")
            for option in () if self.sheet else self._given("start", "end"):
                raise LanderError("cannot take effect on one picture", option, "Use --at.")
        # Beside a window, --slowmo is the window's pace and the other two are that of the rest.
        paces = _PACES[1:] if self._given(*_WINDOWS) else _PACES
        for rivals in (self._given(*_WINDOWS), self._given(*paces)):
            if len(rivals) > 1:
                raise LanderError("set the same thing", " and ".join(rivals), "Keep one.")

    def _check_numbers(self) -> None:
        for field in fields(self):
            value, option = getattr(self, field.name), _spelled(field.name)
            for number in value if isinstance(value, tuple | list) else [value]:
                if isinstance(number, float) and not isfinite(number):
                    raise LanderError(f"cannot be {number}", option, "Give a finite number.")
            if field.name in (*_PACES, "slowmo_touchdown", "fps") and not (
                value is None or value > 0
            ):
                raise LanderError(f"cannot be {value:g}", option, "Give a number above 0.")
        if self.outro is not None and self.outro < 0:
            raise LanderError(f"cannot be {self.outro:g}", "--outro", "Give 0 or more seconds.")
        if not 1e-3 <= self.zoom <= 1e3:
            raise LanderError(f"cannot be {self.zoom:g}", "--zoom", "Choose 0.001 to 1000.")

    def _check_size(self, suffix: str) -> None:
        columns, rows = self.sheet or (1, 1)
        if self.sheet and not (
            1 <= min(self.sheet) <= max(self.sheet) <= 20 and columns * rows > 1
        ):
            remedy = "Choose 2x1 to 20x20 pictures."
            raise LanderError(f"cannot be {columns}x{rows}", "--sheet", remedy)
        width, height = self.size_for(suffix)
        least = SMALLEST[0] * columns, SMALLEST[1] * rows
        if not (least[0] <= width <= LARGEST[0] and least[1] <= height <= LARGEST[1]):
            remedy = f"Choose {least[0]}x{least[1]} to {LARGEST[0]}x{LARGEST[1]}."
            raise LanderError(f"cannot be {width}x{height}", "--size", remedy)
        if suffix == ".mp4" and (width % 2 or height % 2):
            remedy = f"Use {width + width % 2}x{height + height % 2}."
            raise LanderError("an MP4 needs even sides", "--size", remedy)


def captions_from(captions: Captions | None) -> tuple[tuple[float, str], ...]:
    """Return each caption's time and text."""
    if isinstance(captions, Mapping):
        captions = list(captions.items())
    parsed = []
    for caption in [captions] if isinstance(captions, str) else captions or ():
        try:
            t, text = caption.split(":", 1) if isinstance(caption, str) else caption
            parsed.append((float(t), str(text)))
        except (TypeError, ValueError):
            remedy = 'Write it as "12.5:Engine out", with the time in seconds of the flight.'
            raise LanderError(f"cannot be {quoted(caption)}", "--caption", remedy) from None
    return tuple(parsed)


def _spelled(name: str) -> str:
    return "--" + name.replace("_", "-")
