"""`python -m tests.game_edits`: one-token edits to the example games, among harmless ones.

`blame` draws from all edits, and asks whether `verify --since` names the right hunk. `catch` draws
from those that can change a flight, and asks whether ten recordings, or the search, show them.
"""

import argparse
import json
import secrets
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

from tests.game_edits import score
from tests.game_edits.games import GAMES
from tests.game_edits.trials import Bench
from tests.mutations.edits import sample
from tests.support import ROOT

MEASURES = {"blame": score.blame, "catch": score.catch}


def parse(arguments):
    parser = argparse.ArgumentParser("nox -s game_edits --", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=secrets.randbelow(10**6), help="draw this sample again")
    add("--count", type=int, default=200, help="the size of each sample")
    add("--game", nargs="+", choices=GAMES, default=GAMES)
    add("--measure", nargs="+", choices=MEASURES, default=MEASURES)
    add("--search", type=float, default=60.0, help="the seconds of each search")
    add("--only", nargs="+", help="the edits with these ids, in place of a sample")
    add("--resume", action="store_true", help="keep the trials of an earlier run with this seed")
    add("--state", type=Path, default=ROOT / ".nox/game_edits", help="where runs keep their trials")
    options = parser.parse_args(arguments)
    if options.count < 1 or not options.search > 0:
        parser.error("--count and --search must be above 0")
    return options


def chosen(game, measure, options):
    if options.only:
        return [edit for edit in game.edits if edit.id in options.only]
    edits = [edit for edit in game.edits if measure == "blame" or game.label(edit) == "state"]
    print(f"  drawing from {len(edits):,} edits", flush=True)
    return sample(edits, options.seed, options.count)


def try_all(name, measure, options):
    """Return each edit's trial, and print the misses. A run that is broken off can be resumed."""
    game, record = GAMES[name], options.state / f"{name}-{measure}-{options.seed}.jsonl"
    options.state.mkdir(parents=True, exist_ok=True)
    lines = record.read_text().splitlines() if options.resume and record.exists() else []
    trials = {trial["id"]: trial for trial in map(json.loads, lines)}
    edits = chosen(game, measure, options)
    with tempfile.TemporaryDirectory() as scratch, record.open("a", buffering=1) as log:
        bench = Bench(game, Path(scratch), options.seed)
        attempt = (
            bench.blame if measure == "blame" else partial(bench.catch, seconds=options.search)
        )
        if measure == "catch" and any(edit.id not in trials for edit in edits):
            bench.record()
        for edit in edits:
            if edit.id not in trials:
                trials[edit.id] = {"id": edit.id, "label": game.label(edit)} | attempt(edit)
                print(json.dumps(trials[edit.id]), file=log)
            if options.only or score.is_miss(trials[edit.id]):
                print(f"  {edit.shown_in(game.source)} {trials[edit.id]}", flush=True)
    return [trials[edit.id] for edit in edits]


def main(arguments=None):
    options, missed = parse(arguments), False
    for measure, name in product(options.measure, options.game):
        print(f"{measure}, {name}, seed {options.seed}:", flush=True)
        for figure in MEASURES[measure](try_all(name, measure, options)):
            print(f"  {figure}", flush=True)
            missed |= not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
