"""`python -m tests.mutations`: how many one-line edits to the physics does `verify replays` catch?

Each run draws a new sample, so that no reference can have been made to suit it.
"""

import argparse
import json
import secrets
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from tests.mutations import score
from tests.mutations.edits import edits_of, sample
from tests.mutations.trials import Bench, Trial

ROOT = Path(__file__).resolve().parents[2]


def parse(arguments):
    parser = argparse.ArgumentParser("nox -s mutations --", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=secrets.randbelow(10**6), help="draw this sample again")
    add("--count", type=int, default=300, help="the size of the sample")
    add("--jobs", type=int, default=1, help="edits to try at once")
    add(
        "--only",
        nargs="+",
        help="these ids, and the edits in files like 'physics/rover/*'",
    )
    add("--survivors", action="store_true", help="skip the edits that an earlier run caught")
    add("--plain", action="store_true", help="run the whole command on each edit, which is slow")
    add("--replays", type=Path, default=ROOT / "replays", help="the reference files")
    add("--state", type=Path, default=ROOT / ".nox/mutations", help="where runs keep their notes")
    options = parser.parse_args(arguments)
    if min(options.count, options.jobs) < 1:
        parser.error("--count and --jobs must be 1 or more")
    return options


def chosen(every_edit, options):
    edits = sample(every_edit, options.seed, options.count)
    if not options.only:
        return edits
    picked = {}
    for name in options.only:
        named = [edit for edit in every_edit if edit.id == name]
        if not (found := named or [edit for edit in edits if fnmatch(edit.file, name)]):
            sys.exit(f"{name} is neither the id of an edit nor a file that the sample edits.")
        picked |= dict.fromkeys(found)
    return list(picked)


def try_all(edits, options):
    """Return the trial of each edit by its id, and print the survivors."""
    options.state.mkdir(parents=True, exist_ok=True)
    record = options.state / "trials.jsonl"
    lines = record.read_text().splitlines() if options.survivors and record.exists() else []
    earlier = {id: Trial(*trial) for id, *trial in map(json.loads, lines)}
    trials = {e.id: t for e in edits if (t := earlier.get(e.id)) and t.how != "survived"}
    if trials:
        print(f"Not tried again: {len(trials)} edits that an earlier run caught.")
    left = [edit for edit in edits if edit.id not in trials]
    with tempfile.TemporaryDirectory() as scratch, record.open("a", buffering=1) as log:
        bench = Bench(ROOT / "lander_cli", options.replays.resolve(), scratch, options.jobs)
        bench.survey(options.state / "lines.json")
        results = bench.map(bench.plain_trial if options.plain else bench.trial, left)
        for edit, trial in zip(left, results, strict=True):
            trials[edit.id] = trial
            print(json.dumps([edit.id, *trial]), file=log)
            if options.only or trial.how == "survived":
                place = f"{edit.id} {edit.file}:{edit.line}"
                print(f"{trial.how} {place} {edit} {trial.detail}", flush=True)
    return trials


def main(arguments=None):
    options, every_edit = parse(arguments), edits_of(ROOT / "lander_cli")
    edits = chosen(every_edit, options)
    print(
        f"Trying {len(edits)} of {len(every_edit):,} edits, with seed {options.seed}.", flush=True
    )
    print(*score.summary(edits, try_all(edits, options)), sep="\n")


if __name__ == "__main__":
    main()
