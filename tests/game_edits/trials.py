"""Tries edits on a copy of a game, in a repository of its own."""

import os
import shutil
import time
from functools import reduce
from random import Random

import lander_cli as lander
from tests.game_edits.edits import disguised, renamed
from tests.game_edits.repository import commit
from tests.support import write

RECORDINGS, SECONDS = 10, 20  # in all; the longest that a key log plays
KEYS = {"ArrowUp": (0.5, 0.9), "ArrowLeft": (0.25, 2.5), "ArrowRight": (0.25, 2.5)}  # down, up


def key_log(random):
    """Each key is held and let go for random times, whose means are in `KEYS`."""
    rows = []
    for code, (down, up) in KEYS.items():
        t = 0.0
        while (t := t + random.expovariate(1 / up)) < SECONDS:
            rows += [(t, "keydown", code), (t := t + random.expovariate(1 / down), "keyup", code)]
    return "t,type,code\n" + "".join(f"{t:.3f},{kind},{code}\n" for t, kind, code in sorted(rows))


class Bench:
    def __init__(self, game, folder, seed):
        self.game, self.seed = game, seed
        self.folder = shutil.copytree(game.folder, folder / "game")
        self.stored, self.recorded = sorted(self.folder.glob("flights/*.parquet")), []
        self.keys = folder / "keys.csv"
        commit(self.folder)
        write(self.folder / game.script, reduce(renamed, game.names, game.source))
        assert self.verify(self.stored).passed, "a rename is not harmless"

    def record(self):
        write(self.folder / self.game.script, self.game.source)
        random, limits = Random(self.seed), {"sim.max_time": SECONDS, "sim.rate": 60}
        for number in range(len(self.stored), RECORDINGS):
            self.recorded.append(path := self.folder / f"flights/{number}.parquet")
            inputs, seed = write(self.keys, key_log(random)), random.getrandbits(31)
            main = self.folder / self.game.main
            lander.record(main, path, inputs=inputs, seed=seed, overrides=limits)
        assert self.verify(self.stored + self.recorded).passed

    def verify(self, flights, **keywords):
        return lander.verify(flights, game=self.folder / self.game.main, **keywords)

    def make(self, edit):
        """Put an edit among harmless ones. Return its line."""
        script, random = self.folder / self.game.script, Random(f"{self.seed} {edit.id}")
        source = edit.made_in(self.game.source)
        source, line = disguised(source, script.suffix, edit.line, self.game.names, random)
        write(script, source)
        return line

    def blame(self, edit):
        """Whether the stored flights fail, and then which hunks `--since` names."""
        line = self.make(edit)
        if self.verify(self.stored).passed:
            return {"red": False}
        changes = self.verify(self.stored, since="HEAD").changes
        named = [change for change in changes if change.effect in ("flips", "drifts")]
        return {"red": True, "hunks": len(changes)} | judged(named, line)

    def catch(self, edit, seconds):
        """What catches an edit: the recordings, the search or nothing."""
        line = self.make(edit)
        shortest, *others = sorted(self.stored, key=os.path.getsize)
        if not (self.verify(shortest).passed and self.verify(others + self.recorded).passed):
            return {"by": "recordings"}
        began = time.monotonic()
        report = self.verify(self.stored + self.recorded, since="HEAD", search=seconds)
        found = {name for each in report.found for name in each.changes}
        return judged([change for change in report.changes if change.name in found], line) | {
            "by": "search" if report.found else "nothing",
            "tried": report.since.tried,
            "seconds": round(time.monotonic() - began),
            "load": round(os.getloadavg()[0], 1) if hasattr(os, "getloadavg") else None,
        }


def judged(named, line):
    """The guilty hunk is the one that holds the edit's line."""
    innocent = [change.name for change in named if not change.lines[0] <= line <= change.lines[1]]
    return {"guilty": len(innocent) < len(named), "innocent": innocent}
