"""The figures of a run."""

from statistics import median

from tests.benchmarks.figures import Figure


def share(what, count, total, **target):
    return Figure(f"{what}, %", 100 * count / max(total, 1), f"{count} of {total}", **target)


def innocents(what, trials):
    count = sum(bool(trial["innocent"]) for trial in trials)
    return Figure(f"{what} that name an innocent hunk", count, at_most=0)


def blame(trials):
    red = [trial for trial in trials if trial["red"]]
    yield share("red gates", len(red), len(trials))
    named = sum(trial["guilty"] for trial in red)
    yield share("red gates that name the guilty hunk", named, len(red), at_least=98)
    yield innocents("red gates", red)
    wrong = sum(trial["label"] in ("equivalent", "tie") for trial in red)
    yield Figure("red gates for edits that are labelled as changing nothing", wrong, at_most=0)


def catch(trials):
    searched = [trial for trial in trials if trial["by"] != "recordings"]
    missed = [trial["tried"] for trial in searched if trial["by"] == "nothing"]
    yield share("caught by the recordings", len(trials) - len(searched), len(trials))
    yield share("with the search", len(trials) - len(missed), len(trials), at_least=90)
    yield innocents("searches", searched)
    if missed:
        yield Figure("flights that a search tried in vain, median", median(missed))


def is_miss(trial):
    return trial.get("guilty") is False or bool(trial.get("innocent"))
