"""`--caption`: words that appear at given times."""

from bisect import bisect_right
from collections.abc import Iterable

from lander_cli.errors import LanderError, quoted
from lander_cli.video.canvas import Canvas
from lander_cli.video.painters import Look
from lander_cli.video.typeface import font_for, width_of, wrapped, write

_MOST_OF_THE_HEIGHT = 0.3


class Banner:
    """Centred lines of text on the panel's colour. Without text, it has no height."""

    def __init__(self, text: str, look: Look, units: float, bold: bool = False) -> None:
        self._face = look.face(units, bold)._replace(font=font_for(text, look.theme.font))
        self._theme = look.theme
        self._pad, self._pitch = round(0.4 * self._face.size), round(1.35 * self._face.size)
        self._lines = wrapped(text, self._face, 0.88 * look.size[0])
        self.height = len(self._lines) * self._pitch + 2 * self._pad if self._lines else 0
        if self.height > _MOST_OF_THE_HEIGHT * look.size[1]:
            cause = f"{quoted(text)} does not fit in this picture"
            raise LanderError(cause, remedy="Shorten it, or raise --size.")

    def paint(self, canvas: Canvas, top: int) -> None:
        face, middle = self._face, canvas.width // 2
        reach = max((width_of(line, face) for line in self._lines), default=0) // 2 + 2 * self._pad
        canvas.fill(middle - reach, top, middle + reach, top + self.height, self._theme.panel)
        first = top + self._pad + (self._pitch + face.cap_height) / 2
        for index, line in enumerate(self._lines):
            write(canvas, line, middle, first + index * self._pitch, face, self._theme.ink, 0.5)


class Subtitles:
    """Each caption shows from its time until the next one's."""

    def __init__(self, captions: Iterable[tuple[float, str]], look: Look) -> None:
        ordered = sorted(captions, key=lambda caption: caption[0])
        self._times = [t for t, _ in ordered]
        self._banners = [Banner(text, look, 12) for _, text in ordered]
        self.height = max((banner.height for banner in self._banners), default=0)

    def at(self, t: float) -> Banner | None:
        count = bisect_right(self._times, t + 1e-9)
        return self._banners[count - 1] if count else None
