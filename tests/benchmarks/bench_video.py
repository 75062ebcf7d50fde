"""Rendering `apollo11` in each theme: against real time, Gymnasium and imageio; memory; size."""

import os
import sys
import tempfile
from pathlib import Path

import imageio.v3 as iio
import numpy as np

import lander_cli as lander
from lander_cli.video.canvas import Canvas
from lander_cli.video.options import DEFAULTS, OUTRO, VideoOptions
from lander_cli.video.painters import Look, painter_for
from lander_cli.video.theme import THEMES
from lander_cli.video.timeline import plan_timeline
from tests.benchmarks.figures import Figure, best_seconds, peak_megabytes
from tests.benchmarks.rivals import gymnasium_python, last_number


def against_real_time(flight, folder, theme):
    played = plan_timeline(flight, VideoOptions(), 60).seconds
    (seconds,) = best_seconds(
        lambda: lander.render(flight, folder / "hd.mp4", size=(1280, 720), fps=60, theme=theme),
        rounds=2,
    )
    detail = f"{played:.1f} s of video in {seconds:.1f} s"
    return Figure(f"{theme}: 720p60 MP4, times real time", played / seconds, detail, 1)


def against_gymnasium(flight, folder, theme):
    python, pictures = gymnasium_python(), plan_timeline(flight, VideoOptions(), 50).pictures
    ours = theirs = 0.0
    for _ in range(3):
        theirs = max(theirs, last_number(python, Path(__file__).with_name("gymnasium_video.py")))
        (seconds,) = best_seconds(
            lambda: lander.render(flight, folder / "a.mp4", size=(600, 400), fps=50, theme=theme),
            rounds=1,
        )
        ours = max(ours, pictures / seconds)
    detail = f"{ours:.0f} against {theirs:.0f} pictures a second"
    return Figure(
        f"{theme}: 600x400 MP4, times Gymnasium's RecordVideo", ours / theirs, detail, 1.5
    )


def against_imageio(flight, folder, theme):
    """Our time includes painting; imageio is handed the pictures ready painted."""
    size, fps = DEFAULTS[".gif"]
    timeline = plan_timeline(flight, VideoOptions(), fps)
    painter = painter_for(flight, Look(size, theme=THEMES[theme]))
    canvas, pictures = Canvas(size), []
    for number in range(timeline.pictures):
        painter.paint(canvas, timeline.moment(number))
        pictures.append(np.asarray(canvas.picture()))
    ours, theirs = best_seconds(
        lambda: lander.render(flight, folder / "demo.gif", theme=theme),
        lambda: iio.imwrite(folder / "b.gif", pictures, plugin="pillow", duration=1000 / fps),
        rounds=2,
    )
    detail = f"{ours:.1f} s with painting, against {theirs:.1f} s without"
    yield Figure(f"{theme}: GIF, times imageio.imwrite", theirs / ours, detail, at_least=5)
    ours, theirs = ((folder / name).stat().st_size / 1e6 for name in ("demo.gif", "b.gif"))
    yield Figure(f"{theme}: the demo's GIF, MB", ours, f"imageio's is {theirs:.1f}", at_most=3)


def swarm(folder):
    """The time includes reading the 200 files."""
    starts = np.random.default_rng(0).uniform((-8, 90, 10), (16, 160, 100), (200, 3)).tolist()
    longest = 0.0
    for index, start in enumerate(starts):
        overrides = dict(zip(("start.vx", "start.y", "start.fuel"), start, strict=True))
        flight = lander.run("apollo11", overrides=overrides)
        flight.save(folder / "swarm" / f"{index}.parquet")
        longest = max(longest, flight.duration)
    (seconds,) = best_seconds(
        lambda: lander.render(None, folder / "swarm.mp4", swarm=folder / "swarm"), rounds=2
    )
    played = longest + OUTRO
    detail = f"{played:.1f} s of video in {seconds:.1f} s"
    return Figure("a swarm of 200, 720p30 MP4, times real time", played / seconds, detail, 1)


def memory(flight, folder, suffix):
    flight.save(folder / "f.parquet")
    render = ("render", folder / "f.parquet", "-o", folder / f"m{suffix}", "--size", "640x360")
    short, long = (
        peak_megabytes(
            sys.executable, "-m", "lander_cli", *render, "--outro=0", f"--duration={length}"
        )
        for length in (6, 60)
    )
    return Figure(f"peak memory, a {suffix} of 60 s over one of 6 s", long / short, at_most=1.15)


def measure():
    flight = lander.run("apollo11")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for theme in THEMES:
            yield against_real_time(flight, folder, theme)
            yield against_gymnasium(flight, folder, theme)
            yield from against_imageio(flight, folder, theme)
        yield swarm(folder)
        for suffix in (".gif", ".mp4", ".webm") if os.name == "posix" else ():
            yield memory(flight, folder, suffix)
