"""Flights to film, and ways to read back what was painted or written."""

from dataclasses import replace
from functools import cache

import av
import numpy as np
from PIL import Image, ImageSequence

import lander_cli as lander
from lander_cli.flight.origin import Imported
from lander_cli.video.canvas import Canvas
from lander_cli.video.painters import Look, Moment, painter_for
from tests.support import fly

TINY = (64, 36)


@cache
def built_in(name):
    return lander.run(name)


def drop(seconds, **keys):
    """A free fall under a gravity of 2, which takes this long: y - 1.5 = seconds² - t²."""
    fall = {"physics__gravity": 2, "sim__integrator": "trapezoid", "start__y": 1.5 + seconds**2}
    return fly(**fall | keys)


def telemetry(flight, lacking=(), rows=slice(None), delay=0.0):
    """The flight as an import might hold it."""
    arrays = {name: values[rows].copy() for name, values in flight.arrays.items()}
    arrays["t"] += delay
    for name in lacking:
        arrays[name][:] = np.nan
    verdict = flight.kind.judge(flight.mission, arrays, events := flight.kind.find_events(arrays))
    return replace(flight, arrays=arrays, verdict=verdict, origin=Imported(), events=events)


def paint(flight, moment, size=(640, 360), **look):
    """The picture as an array of signed RGB, and the camera that took it."""
    moment = moment if isinstance(moment, Moment) else Moment(moment)
    painter, canvas = painter_for(flight, Look(size, **look)), Canvas(size)
    painter.paint(canvas, moment)
    return canvas.rgba[..., :3].astype(int), painter.camera(moment)


def near(picture, colour, within=30):
    return np.abs(picture - colour).max(axis=-1) <= within


def around(picture, column, row, reach):
    top, left = max(0, round(row - reach)), max(0, round(column - reach))
    return picture[top : round(row + reach), left : round(column + reach)]


def read_gif(path):
    """Its pictures, and their delays in milliseconds."""
    with Image.open(path) as gif:
        frames = [
            (np.asarray(frame.convert("RGB")).astype(int), frame.info["duration"])
            for frame in ImageSequence.Iterator(gif)
        ]
    return [picture for picture, _ in frames], [delay for _, delay in frames]


def read_mp4(path):
    """Its pictures, and its length in seconds."""
    with av.open(str(path)) as video:
        stream = video.streams.video[0]
        pictures = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(stream)]
        return pictures, float(stream.duration * stream.time_base)


def seconds_of(path):
    return sum(read_gif(path)[1]) / 1000 if path.endswith(".gif") else read_mp4(path)[1]
