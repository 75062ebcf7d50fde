"""Writes MP4, WebM and animated WebP, through FFmpeg's encoders."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av

from lander_cli.errors import LanderError
from lander_cli.video.canvas import Canvas


class _Encoding(NamedTuple):
    container: str
    container_options: dict[str, str]
    codec: str
    options: dict[str, str]


_ENCODINGS = {
    # With its index first, it plays while it loads. The searches and the look-ahead that are left
    # out here cost half of the encoder's time, and gain little on flat artwork.
    ".mp4": _Encoding(
        "mp4",
        {"movflags": "+faststart"},
        "libx264",
        {
            "preset": "superfast",
            "qp": "24",
            "x264-params": "bframes=0:weightp=0:me=dia:subme=1:partitions=none:scenecut=0",
        },
    ),
    ".webm": _Encoding(
        "webm",
        {},
        "libvpx-vp9",
        {
            "deadline": "realtime",
            "cpu-used": "8",
            "row-mt": "1",
            "crf": "28",
            "b": "0",
            "lag-in-frames": "0",
        },
    ),
    ".webp": _Encoding(
        "webp", {"loop": "0"}, "libwebp_anim", {"quality": "80", "compression_level": "1"}
    ),
}
# A game's smooth skies would show a trail of blocks behind all that moves.
_FOR_FOOTAGE = {
    ".mp4": {"preset": "faster", "crf": "15"},
    ".webm": _ENCODINGS[".webm"].options | {"crf": "16"},
    ".webp": _ENCODINGS[".webp"].options | {"quality": "92"},
}
_THREADS = 3  # enough to keep up with the painter at any size
# FFmpeg's codes. It converts by BT.601, and a player that is not told so assumes BT.709 for HD.
_BT601, _BT709, _LIMITED_RANGE = 6, 1, 1


def write_video(
    path: Path,
    suffix: str,
    pictures: Iterable[Canvas],
    fps: float,
    size: tuple[int, int],
    footage: bool = False,
) -> None:
    """Encode the pictures. x264 works on its own threads while the next ones are painted."""
    encoding = _ENCODINGS[suffix]
    options = _FOR_FOOTAGE[suffix] if footage else encoding.options
    try:
        with av.open(
            str(path.absolute()), "w", encoding.container, dict(encoding.container_options)
        ) as file:
            rate = Fraction(fps).limit_denominator(65535)
            stream = file.add_stream(encoding.codec, rate, dict(options))
            assert isinstance(stream, av.VideoStream)
            codec = stream.codec_context
            codec.width, codec.height, codec.pix_fmt = *size, "yuv420p"
            codec.thread_type, codec.thread_count = "FRAME", _THREADS
            codec.colorspace, codec.color_range = _BT601, _LIMITED_RANGE
            codec.color_primaries = codec.color_trc = _BT709
            for picture in pictures:
                file.mux(stream.encode(av.VideoFrame.from_numpy_buffer(picture.rgba, "rgba")))
            file.mux(stream.encode())
    except av.error.ExternalError:  # all that x264 reports of a failed allocation
        cause = f"the encoder failed at {size[0]}x{size[1]}; most likely it ran out of memory"
        raise LanderError(cause, "--size", "Choose a smaller size.") from None
