"""Writes pictures to a GIF or an MP4 as they come, so that none is kept."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import GifImagePlugin, Image


def write_gif(
    path: Path, pictures: Iterable[Image.Image], fps: float, colours: Sequence[tuple[int, int, int]]
) -> None:
    palette = Image.new("P", (1, 1))
    palette.putpalette([value for colour in colours for value in colour])
    with path.open("wb") as file:
        for index, picture in enumerate(pictures):
            frame = picture.quantize(palette=palette, dither=Image.Dither.NONE)
            if index == 0:
                file.writelines(GifImagePlugin.getheader(frame, info={"loop": 0})[0])
            # Delays are whole centiseconds. Rounding each end keeps the total exact.
            delay = round((index + 1) * 100 / fps) - round(index * 100 / fps)
            file.writelines(GifImagePlugin.getdata(frame, duration=10 * delay))
        file.write(b";")


def write_mp4(path: Path, pictures: Iterable[Image.Image], fps: float) -> None:
    import imageio.v3 as iio

    with iio.imopen(  # type: ignore[call-overload]
        path, "w", plugin="pyav", container="mp4", container_options={"movflags": "+faststart"}
    ) as file:
        file.init_video_stream("libx264", fps=fps, pixel_format="yuv420p")
        for picture in pictures:
            file.write_frame(np.asarray(picture))
