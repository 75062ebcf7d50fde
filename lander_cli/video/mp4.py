"""Writes an MP4 that plays everywhere: H.264, yuv420p, and its index first."""

import io
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import imageio.v3 as iio
from av.error import ExternalError

from lander_cli.errors import LanderError
from lander_cli.video.canvas import Canvas

# The searches and the look-ahead that are left out here cost half of the encoder's time, and gain
# little on flat artwork.
_X264 = {
    "preset": "superfast",
    "qp": "24",
    "x264-params": "bframes=0:weightp=0:me=dia:subme=1:partitions=none:scenecut=0",
}
_THREADS = 3  # which keep up with the painter at any size
# FFmpeg's codes. It converts by BT.601, and a player that is not told so assumes BT.709 for HD.
_BT601, _BT709, _LIMITED_RANGE = 6, 1, 1


def write_mp4(path: Path, pictures: Iterable[Canvas], fps: float, size: tuple[int, int]) -> None:
    with _Sink(str(path), "w") as sink:
        try:
            _encode(sink, pictures, fps, size)
        except ExternalError:  # all that x264 tells of a failed allocation
            cause = f"the encoder failed at {size[0]}x{size[1]}; most likely it ran out of memory"
            raise LanderError(cause, "--size", "Choose a smaller one.") from None
        finally:
            sink.check()


def _encode(sink: "_Sink", pictures: Iterable[Canvas], fps: float, size: tuple[int, int]) -> None:
    """x264 encodes on threads of its own, while the next pictures are painted."""
    layout = {
        "extension": ".mp4",
        "container": "mp4",
        "container_options": {"movflags": "+faststart"},
    }
    file = iio.imopen(sink, "w", plugin="pyav", **layout)  # type: ignore[call-overload]
    try:
        file.init_video_stream("libx264", fps=fps, pixel_format="yuv420p")
        codec = file._video_stream.codec_context  # imageio has no public way to these
        codec.options, codec.thread_type, codec.thread_count = dict(_X264), "FRAME", _THREADS
        codec.colorspace, codec.color_range = _BT601, _LIMITED_RANGE
        codec.color_primaries = codec.color_trc = _BT709
        for picture in pictures:
            sink.check()
            with _signals_held():
                file.write_frame(picture.rgba, pixel_format="rgba")
    finally:
        with _signals_held():
            file.close()


@contextmanager
def _signals_held() -> Iterator[None]:
    """PyAV swallows a Ctrl-C that comes while it writes, and goes on without those bytes."""
    on_main = threading.current_thread() is threading.main_thread()  # no other hears signals
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main else ()
    handlers = {n: handler for n in numbers if callable(handler := signal.getsignal(n))}
    heard: list[int] = []
    try:
        for number in handlers:
            signal.signal(number, lambda caught, _: heard.append(caught))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for caught in heard:
            signal.raise_signal(caught)


class _Sink(io.FileIO):
    """Keeps a failed write for later: PyAV would print its traceback, and raise another error."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        return len(data)

    def check(self) -> None:
        if self.failure:
            raise self.failure
