"""The edits are the ones described, a trial tells what became of one, and the score can fail."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from tests.mutations import score, trials
from tests.mutations.edits import edited, edits_in, sample
from tests.mutations.trials import Bench, Trial
from tests.support import ROOT, write

SOURCE = '''
def f(a: int | None, b: Annotated[float, Field(ge=0)]) -> float | None:
    """1 + 1"""
    a -= min(b, 1e300)
    if not 2 < a:
        return "°", f"{a + 1}", a - b - b
'''.encode()


def test_each_edit_changes_one_thing_and_leaves_types_and_text_alone():
    edits = list(edits_in("f.py", SOURCE))
    lines = {edited(SOURCE, e).decode().splitlines()[e.line - 1].strip() for e in edits}
    assert len(edits) == 10
    assert lines == {
        "def f(a: int | None, b: Annotated[float, Field(ge=(1))]) -> float | None:",
        "a += min(b, 1e+300)",
        "a -= (max(b, 1e+300))",
        "a -= min(b, (2e+300))",
        "if (2 < a):",
        "if not (2 >= a):",
        "if not (2 <= a):",
        "if not (3) < a:",
        'return "°", f"{a + 1}", (a - b + b)',
        'return "°", f"{a + 1}", (a + b) - b',
    }


def test_a_sample_depends_on_its_seed_and_not_on_other_lines():
    def ids(source, seed, count):
        return [edit.id for edit in sample(edits_in("f.py", source), seed, count)]

    moved = b"import os\n" + SOURCE.replace(b"    if", b"    print(a)\n    if")
    assert len(set(ids(SOURCE, 1, 99))) == 10
    assert ids(SOURCE, 1, 5) == ids(moved, 1, 5) == ids(SOURCE, 1, 9)[:5] != ids(SOURCE, 2, 5)


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on CPU time")
def test_trials_tell_what_became_of_an_edit(monkeypatch):
    monkeypatch.setattr(trials, "SLOWER", 2)
    monkeypatch.setattr(trials, "SPARE_SECONDS", 2.0)
    (replays := Path("replays").resolve()).mkdir()
    for path in ROOT.glob("replays/rover-sliding.*"):
        shutil.copy(path, replays)
    bench = Bench(ROOT / "lander_cli", replays, "scratch")
    bench.survey(Path("lines.json"))

    def edit(file, before, after):
        source = (ROOT / "lander_cli" / file).read_bytes()
        return replace(next(e for e in edits_in(file, source) if e.before == before), after=after)

    differs = edit("numerics/angles.py", "1 / 120", "1 / 121")
    same = edit("numerics/angles.py", "1 / 120", "2 / 240")
    assert [bench.trial(each).how for each in (differs, same)] == ["difference", "survived"]
    assert bench.plain_trial(differs).how == "difference"
    assert bench.trial(replace(same, after="1 / 0")).how == "crash"
    assert bench.trial(replace(same, after="sum(iter(int, 1))")).how == "timeout"
    unused = edit("numerics/logarithm.py", "x - 1.0", "1 / 0")
    assert bench.trial(unused) == Trial("survived", "no reference file runs it")

    write("replays/rover-sliding.toml", 'kind = "rover"')
    with pytest.raises(SystemExit, match=r"fail without any edit: .*rover-sliding"):
        bench.survey(Path("lines.json"))


def test_every_survivor_counts_as_a_miss():
    first = next(edits_in("physics/f.py", SOURCE))
    edits = [replace(first, id=str(number)) for number in range(8)]
    results = {edit.id: Trial("difference") for edit in edits}
    results |= {"0": Trial("survived"), "1": Trial("crash")}
    assert next(score.summary(edits, results)) == "caught 7 of 8 (87.5%)"
