"""A session without its network: messages go in, and the wall clock is ours."""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image

import lander_cli as lander
from lander_cli.cockpit.logbook import Logbook
from lander_cli.cockpit.messages import MESSAGE
from lander_cli.cockpit.session import Session
from lander_cli.cockpit.tuning import Tuning
from lander_cli.missions.overrides import Overrides
from lander_cli.video.painters import Look
from tests.support import write

DROP = "[start]\ny = 20\n[terrain]\npoints = [[0, 0], [400, 0]]\n"
FRAME = 1 / 60


class Seat:
    def __init__(self, mission=None, size=(160, 90), ghosts=(), **keys):
        overrides = Overrides({key.replace("__", "."): value for key, value in keys.items()})
        self.logbook = Logbook(Path("try.parquet"))
        tuning = Tuning(mission or write("_drop.toml", DROP), overrides)
        self.session = Session(tuning, self.logbook, Look(size, ghosts=ghosts, live=True), False)

    def say(self, type, **more):
        self.session.handle(MESSAGE.validate_json(json.dumps({"type": type, **more})))

    def wait(self, ticks, seconds=FRAME):
        return [self.session.tick(seconds) for _ in range(ticks)]

    def leave(self):
        self.session.leave()
        assert lander.verify([self.logbook.saved[-1]]).counts["identical"] == 1
        return lander.load(self.logbook.saved[-1])

    @property
    def frame(self):
        return self.session.attempt.frame

    def __getitem__(self, key):
        return self.session.status()[key]


def pixels(picture):
    return np.asarray(Image.open(io.BytesIO(picture))).astype(int)
