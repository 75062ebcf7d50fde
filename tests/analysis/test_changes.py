"""`verify --since`: the hunks that change flights, those that none runs, and the search."""

import json
import os
import signal
import sys
from pathlib import Path

import av
import pytest

import lander_cli as lander
from lander_cli.analysis.changes.blame import reduced
from lander_cli.analysis.changes.builds import Builds
from tests.cockpit.visiting import post, serving
from tests.game_edits.repository import commit, git
from tests.games.support import KINDS, files_in, game, needs_pygame, played
from tests.support import ROOT, write

ENGINE = f'"{sys.executable}" -S engine.py'
GAP = "\n# .\n"  # keeps two edits in hunks of their own
FILES = {
    "engine.py": GAP.join(
        [
            "from helper import serve",
            "from law import fall",
            "LIMIT = 9.0",
            "s = {}",
            "def start(mission): s.update(x=0, y=20.0, vy=0.0); return s",
            "def step(c):\n    fall(s, c['throttle'])\n    if s['y'] > 0: return s",
            "    return s | {'outcome': 'LANDED' if -s['vy'] < LIMIT else 'CRASHED'}",
            "serve(start, step, columns={'vy': 'm/s'}, controls={'throttle': [0, 1]})\n",
        ]
    ),
    "law.py": GAP.join(
        [
            "G = float(open('gravity.txt').read())",
            "HALF = 0.5",
            *(f"UNUSED_{n} = 0" for n in range(32)),
            "def fall(s, throttle):",
            "    s['vy'] += (throttle * 8 * HALF - G) / 60",
            "    s['y'] += s['vy'] / 60\n",
        ]
    ),
    "gravity.txt": "1.6\n",
}


def edit(name, *pairs):
    text = Path(name).read_text()
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    write(name, text)


@pytest.fixture
def repository(monkeypatch):
    """A fall from 20 m at 1.6 m/s² arrives at 8 m/s. The other flight brakes on its way."""
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    for name, text in FILES.items():
        write(name, text)
    write("helper.py", (ROOT / "lander_cli/engine.py").read_text("utf-8"))
    scripts = {"free": [], "soft": [{"at": 2, "throttle": 1}, {"at": 3, "throttle": 0}]}
    for name, script in scripts.items():
        lander.run({"name": name, "script": script}, engine=ENGINE).save(f"f/{name}.parquet")
    commit()


def blamed(**keywords):
    report = lander.verify("f", engine=ENGINE, since="HEAD", **keywords)
    return report, {c.text: c for c in report.changes if c.effect != "none"}


def test_one_guilty_hunk_among_many_is_found_in_few_replays_and_nothing_is_touched(
    repository, monkeypatch, cli
):
    edit("law.py", *(text for n in range(32) for text in (f"UNUSED_{n} = 0", f"UNUSED_{n} = 1")))
    edit("law.py", "HALF = 0.5", "HALF = 0.6")
    git("add", "law.py"), os.utime("engine.py")
    before, replays, anew = files_in("."), [], Builds.replay_anew
    monkeypatch.setattr(Builds, "replay_anew", lambda *args: replays.append(1) or anew(*args))
    report, guilty = blamed()
    (change,) = guilty.values()
    assert (change.file, change.lines, change.effect) == ("law.py", (3, 3), "drifts")
    assert (change.flights, len(report.changes)) == ((str(Path("f/soft.parquet")),), 33)
    assert [(cause.term, cause.before, cause.after) for cause in change.causes] == [
        ("thrust", 4, 4.8)
    ]
    assert (len(replays) <= 11, files_in(".")) == (True, before)
    write("r.json", cli("verify", "f", "--engine", ENGINE, "--since", "HEAD", "--json").out)
    assert lander.merge_reports("r.json").changes == report.changes


def test_a_data_file_a_rename_and_a_new_file(repository):
    write("gravity.txt", "2.1\n"), write("notes.txt", "new")
    Path("law.py").rename("physics.py")
    edit("engine.py", "from law", "from physics")
    report, guilty = blamed()
    assert (list(guilty), guilty["2.1"].effect) == (["2.1"], "flips")
    assert guilty["2.1"].flips == (str(Path("f/free.parquet")),)  # √(2 × 2.1 × 20) is 9.2
    assert {"renamed from law.py", "a new file"} < {change.text for change in report.changes}


def test_hunks_that_need_each_other_are_named_together_and_a_harmless_rewrite_never(repository):
    edit(
        "law.py", "HALF = 0.5", "HALF = 1.0", "8 * HALF", "4 * HALF"
    )  # each half alone would drift
    edit("law.py", "UNUSED_3 = 0", "WIND = 0.01", "s['vy'] / 60", "s['vy'] / 60 + WIND")
    _, guilty = blamed()
    first, second = sorted(guilty.values(), key=lambda change: change.lines)
    assert (first.text, first.needs, second.needs) == ("WIND = 0.01", (second.name,), (first.name,))


def test_a_change_on_a_line_of_a_rename_is_named_without_the_rest_of_it(repository):
    edit("law.py", "HALF = 0.5", "SHARE = 0.6", "8 * HALF", "8 * SHARE")
    edit("law.py", "def fall", "def drop")
    edit("engine.py", "import fall", "import drop", " fall(", " drop(")
    assert [(text, change.needs) for text, change in blamed()[1].items()] == [("SHARE = 0.6", ())]


def test_a_rename_that_changes_flights_is_named(repository):
    edit("law.py", "UNUSED_3 = 0", "UNUSED_3 = 1")
    edit("engine.py", "'vy': 'm/s'", "'vz': 'm/s'", "vy=", "vz=", "-s['vy']", "-s['vz']")
    edit("law.py", "s['vy'] +=", "s['vz'] +=", "s['vy'] /", "s['vz'] /")
    guilty = blamed()[1]
    assert (any("'vz': 'm/s'" in text for text in guilty), "UNUSED_3 = 1" in guilty) == (
        True,
        False,
    )


def test_a_hunk_that_breaks_the_engine_and_one_that_it_hides(repository):
    edit("engine.py", "LIMIT = 9.0", "LIMIT = 7.0", "s = {}", "s = None")
    _, guilty = blamed()
    assert "AttributeError" in guilty["s = None"].detail or "status 1" in guilty["s = None"].detail
    assert guilty["LIMIT = 7.0"].flips == (str(Path("f/free.parquet")),)


def test_a_hunk_that_undoes_a_flip_is_not_given_the_cause_of_that_flip(repository, cli):
    write("gravity.txt", "2.1\n"), edit("engine.py", "LIMIT = 9.0", "LIMIT = 12.0")
    limit = blamed()[1]["LIMIT = 12.0"]
    assert (limit.needs, limit.undoes) == (("gravity.txt:1",), (str(Path("f/free.parquet")),))
    assert "gravity" not in {cause.term for cause in limit.causes}
    said = cli("verify", "f", "--engine", ENGINE, "--since", "HEAD").out
    assert ("alone it flips free" in said, "undoes the flip of free" in said) == (True, True)


def test_a_flip_that_needs_two_hunks_is_credited_to_both(repository, cli):
    write("gravity.txt", "1.85\n"), edit("law.py", "s['vy'] / 60", "s['vy'] / 70")
    report, guilty = blamed()
    assert [(c.effect, c.flips, c.together[0].hunks) for c in guilty.values()] == 2 * [
        ("flips", (), ("gravity.txt:1", "law.py:73"))
    ]
    said = cli("verify", "f", "--engine", ENGINE, "--since", "HEAD").out
    assert "together with law.py:73 it flips free" in said
    write("r.json", json.dumps(report.summary()))
    assert lander.merge_reports("r.json").changes == report.changes


@pytest.mark.parametrize(
    ("lines", "quoted"),
    [
        ("# how hard\nNAME = 'eagle'\nHALF = 0.6", "HALF = 0.6"),
        ("HALF = 0.6\n# HALF = 0.5", ""),
        ("NAME = 'eagle'\nMORE = 0.1\nHALF = 0.5 + MORE", "HALF = 0.5 + MORE"),
        ("HALF = max(\n    0.6, 0)", ""),
    ],
)
def test_only_a_line_that_is_shown_to_matter_is_quoted(repository, lines, quoted):
    edit("law.py", "HALF = 0.5", lines)
    ((text, change),) = blamed()[1].items()
    assert (text, change.lines) == (quoted, (3, 3 + lines.count("\n")))


def test_the_search_runs_on_a_branch_that_has_accepted_a_change(repository):
    Path("f/free.parquet").unlink()
    edit("law.py", "HALF = 0.5", "HALF = 0.6")
    lander.accept("f", engine=ENGINE)
    assert blamed(search=120)[0].passed  # nothing else has changed
    edit("engine.py", "LIMIT = 9.0", "# softer\nLIMIT = 7.9")
    report, changes = blamed(search=120)
    assert (report.passed, report.since.reproduced) == (False, False)
    assert [found.changes for found in report.found] == [(changes["LIMIT = 7.9"].name,)]


def test_review_keeps_what_the_search_found_until_the_source_is_put_back(repository):
    Path("f/free.parquet").unlink()
    edit("law.py", "HALF = 0.5", "HALF = 0.6"), edit("engine.py", "LIMIT = 9.0", "LIMIT = 7.9")
    options = "--engine", ENGINE, "--since", "HEAD", "--search", 120, "--keep-found", "found"
    for mended in False, True:
        with serving("review", "f", *options, "--json") as process:
            post(process.address, [str(Path("f/soft.parquet"))], flips=True)
            if mended:
                git("checkout", "engine.py")
            process.send_signal(signal.SIGINT)
            report = json.loads(process.stdout.read())
            assert (process.wait(), report["counts"]["identical"]) == (0 if mended else 1, 1)
        assert [found["changes"] for found in report["found"]] == [["engine.py:5"]] * (not mended)


def test_a_search_that_cannot_be_done_fails(repository, cli):
    edit("engine.py", "s = {}", "s = None"), git("commit", "-qam", "second")
    edit("engine.py", "s = None", "s = {}")
    result = cli("verify", "f", "--engine", ENGINE, "--since", "HEAD", "--search", "1")
    assert (result.status, "The search could not be done" in result.out) == (1, True)
    assert "a copy at HEAD does not run" in result.out


@needs_pygame
def test_strict_fails_on_a_new_branch_even_if_the_flights_are_accepted_anew(cli):
    played(path := game("py", "pass"))
    commit()
    edit(path, "pass", "if y < 0:\n        vy = 1")
    words = "verify", "flights", "--game", path, "--since", "HEAD", "--strict"
    result = cli(*words)
    assert (result.status, "no flight runs line 12" in result.out) == (1, True)
    edit(path, "y < 0", "y < 60"), lander.accept("flights", game=path, allow_flips=True)
    assert cli(*words).status == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_games_folder_and_main_file_are_followed_when_renamed(kind):
    write("game/speed.txt", "30"), write("game/more.txt", "1"), write(".gitignore", "more.txt")
    reads = "assert open('speed.txt').read() + open('more.txt').read()" * (kind == "py")
    played(game(kind, reads))
    commit()
    Path("game").rename("site")
    path = Path(f"site/game.{kind}").rename(f"site/main.{kind}")
    edit(path, "vy < 350", "vy < 250")
    changes = lander.verify("flights", game=path, since="HEAD").changes
    assert [(c.file, c.effect, c.needs) for c in changes] == [
        (path.as_posix(), effect, ()) for effect in ("flips", "none")
    ]


def test_a_revision_that_does_not_reproduce_the_flights_blames_no_line(repository, cli):
    write("gravity.txt", "1.7\n"), git("commit", "-qam", "second")
    edit("law.py", "HALF = 0.5", "HALF = 0.6")
    assert [change.effect for change in blamed()[0].changes] == ["unknown"]
    said = cli("verify", "f", "--engine", ENGINE, "--since", "HEAD").out
    assert "No line is blamed, since a copy at HEAD does not reproduce" in said
    assert "not a revision" in cli("verify", "f", "--engine", ENGINE, "--since", "--output=x").err


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
def test_an_engine_whose_command_builds_it(repository):
    write(".gitignore", "built.py\n")
    build = "[ built.py -nt engine.py ] || cp engine.py built.py"
    write("run.sh", f'#!/bin/sh\n{build}\nexec "{sys.executable}" built.py').chmod(0o755)
    git("add", "-A"), git("commit", "-qm", "second")
    edit("engine.py", "LIMIT = 9.0", "LIMIT = 7.0", "s = {}", "s = {}  # the state")
    report = lander.verify("f", engine="./run.sh", since="HEAD")
    assert [(c.text, c.effect) for c in report.changes] == [
        ("LIMIT = 7.0", "flips"),
        ("s = {} # the state", "none"),
    ]


def test_the_search_finds_a_moved_limit_that_no_flight_is_near(repository):
    edit("engine.py", "LIMIT = 9.0", "LIMIT = 7.9")
    Path("f/free.parquet").unlink()
    assert blamed()[0].passed
    report, _ = blamed(search=120, keep_found="found")
    (found,) = report.found
    assert (report.passed, found.changes, found.outcome) == (False, ("engine.py:5",), "CRASHED")
    assert 7.9 <= -lander.load(found.path).row(-1)["vy"] < 9.0
    git("checkout", "engine.py")
    assert lander.verify("found", engine=ENGINE).passed


@pytest.mark.parametrize("kind", KINDS)
def test_lines_that_no_flight_of_a_game_runs(cli, kind):
    each = "if (y < 0)\n    vy = 1;" if kind == "html" else "if y < 0:\n        vy = 1"
    played(path := game(kind, each))
    commit()
    line = 10 if kind == "html" else 12
    assert line in lander.coverage("flights", game=path).source[f"game.{kind}"]
    edit(path, "vy = 1", "vy = 2", "#102040", "#102041")
    result = cli("verify", "flights", "--game", path, "--since", "HEAD", "--strict", "--json")
    assert [(c["effect"], c["lines"][0] == line) for c in result.json["changes"]] == [
        ("not_run", True),
        ("none", False),
    ]
    assert (result.status, result.json["counts"]["identical"]) == (1, 1)


@needs_pygame
def test_a_games_flip_is_filmed_from_both_builds(cli):
    played(path := game("py"))
    commit()
    edit(path, "vy < 350", "vy < 250")
    result = cli("verify", "flights", "--game", path, "--since", "HEAD", "--video", "v")
    assert (result.status, result.err, "flips a" in result.out) == (1, "", True)
    with av.open("v/a.mp4") as video:
        picture = next(video.decode()).to_ndarray(format="rgb24")
    for across in (0.25, 0.75):  # the game's own blue
        pixel = picture[len(picture) // 2, int(across * picture.shape[1])]
        assert pixel.tolist() == pytest.approx([0x10, 0x20, 0x40], abs=6)


def test_reducing_keeps_just_what_is_needed():
    def holds(items):  # 3 and 17 are needed, and 5 and 30 must stay or go together
        return {3, 17} <= set(items) and (5 in items) == (30 in items)

    assert reduced(list(range(40)), holds) == [3, 17]


def test_reducing_leaves_out_a_rewrite_of_many_hunks():
    def holds(items):
        return 17 in items and len({2, 9, 16, 23, 30, 37}.intersection(items)) in (0, 6)

    assert reduced(list(range(40)), holds) == [17]
