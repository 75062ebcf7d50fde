"""What the gate must compare, and what it must refuse to pass unchecked."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import lander_cli as lander
from lander_cli.flight.header import Header
from lander_cli.flight.origin import ByHand
from lander_cli.sweeps.statistics import wilson
from tests.support import ROOT, fly, python, write

DROP = "sim.rate = 10\nstart.y = 2.2\nterrain.points = [[0, 0], [400, 0]]\n"
FROM_FILE = 'pilot = "law.py:fly"\n' + DROP


def status(*paths, **options):
    (result,) = lander.verify(paths or "r", **options).results
    return result.status


@pytest.fixture
def stored():
    lander.accept(write("r/m.toml", DROP + 'score = "100 * fuel"\nparams.hard = 1\n'))


@pytest.mark.parametrize(
    "change",
    ["score=-5*fuel", "limits.always.low=altitude < 1000", "expect=CRASHED", "limits.max_tilt=9"],
)
def test_another_score_rule_limit_or_expectation_fails(cli, stored, change):
    assert status(overrides=change) == "drifted"
    lander.run("r/m.toml", overrides=change).save("b.parquet")
    assert cli("diff", "r/m.parquet", "b.parquet").status == 1
    # A tolerance on the frames does not hide it.
    assert status(overrides=[change, "physics.gravity=1.620000001"], atol=1e-6) == "drifted"


def test_a_value_keeps_its_type(stored):
    write("r/m.toml", Path("r/m.toml").read_text().replace("hard = 1", "hard = true"))
    (result,) = lander.verify("r").results
    assert (result.status, result.changed_keys[0].name) == ("stale", "params.hard")


def test_a_field_that_nobody_has_thought_of_is_compared(stored, monkeypatch):
    findings = Header.findings
    monkeypatch.setattr(
        Header, "findings", lambda h: findings(h) | {"new": h.mission.physics.gravity}
    )
    (result,) = lander.verify("r", overrides="physics.gravity=1.620000001", atol=1e-6).results
    assert result.status == "drifted" and result.notes[0].startswith("the new: 1.62 -> ")


def test_a_tolerance_does_not_hide_a_changed_judge(stored, monkeypatch):
    nudge = {"overrides": "physics.gravity=1.620000001", "atol": 1e-6}
    assert status(**nudge) == "close"
    monkeypatch.setattr("lander_cli.physics.lander.judge._miss_distance", lambda *_: 7.0)
    assert status(**nudge) == "drifted"


def test_a_key_that_only_the_script_reads_is_tried_on_the_script():
    script = 'params.go = 9\nscript = [{ when = "t > params.go", throttle = 1 }]\nsim.max_time = 2'
    lander.accept(write("r/m.toml", DROP + script))
    assert (status(overrides="params.go=8"), status(overrides="params.go=0.1")) == (
        "identical",
        "flipped",
    )


def test_check_judges_by_the_mission_beside_and_fails_for_one_with_no_flight(cli, stored):
    assert cli("check", "r").status == 0
    write("r/m.toml", DROP + "limits.max_vertical_speed = 0.1")
    assert (
        cli("check", "r").status,
        cli("check", "r", "--set", "limits.max_vertical_speed=2").status,
    ) == (1, 0)
    write("r/m.toml", DROP), write("r/new.toml", DROP)
    assert "new.toml has no flight" in (result := cli("check", "r")).out and result.status == 1


@pytest.mark.parametrize("command", ["accept", "run"])
def test_the_deleted_flight_of_a_base_is_missed(cli, stored, command):
    write("r/c.toml", 'base = "m.toml"\nstart.y = 2')
    cli(*(["accept", "r"] if command == "accept" else ["run", "r/c.toml", "-o", "r/c.parquet"]))
    Path("r/m.parquet").unlink()
    assert [(r.name, r.status) for r in lander.verify("r").results] == [
        ("m", "stale"),
        ("c", "identical"),
    ]
    assert lander.accept("r").passed and lander.verify("r").counts["identical"] == 2


def test_coverage_of_no_flight_is_an_error(cli):
    lander.sweep(write("m.toml", DROP), 2, output="r/s.parquet")
    assert cli("coverage", "r", "--strict").status == 2


class TestPilots:
    @pytest.fixture(autouse=True)
    def library(self, monkeypatch):
        Path("lib").mkdir()
        monkeypatch.syspath_prepend(Path("lib").absolute())
        monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def accept(self, top="", push="0", mission=""):
        log = "{'load': m.physics.max_accel}"
        law = f"from pathlib import Path\nHERE = Path(__file__).parent\n{top}\n"
        write(
            "r/law.py",
            law + f"fly = lambda m: lambda s: {{'throttle': {push}, 'log': {log}}}",
        )
        assert lander.accept(write("r/m.toml", FROM_FILE + mission)).passed

    @pytest.mark.parametrize(
        ("top", "push", "file"),
        [
            ("", "float((HERE / ('k' + '.txt')).read_text())", "r/k.txt"),
            ("K = float(open('data/' + 'k').read())", "K", "data/k"),
            ("import numpy as np; K = float(np.loadtxt(HERE / '..' / 'k'))", "K", "k"),
            ("K = sum(float(p.read_text()) for p in HERE.glob('*' + '.k'))", "K", "r/a.k"),
            ("import outer", "outer.K", "lib/outer.txt"),
            ("from space import inner", "inner.K", "lib/space/inner.txt"),
            (
                "import pyarrow as a; K = float(a.OSFile(str(HERE / 'd' / 'k')).read())",
                "K",
                "r/d/k",
            ),
            (
                "import sys; late = lambda: sys.path.append('far') or __import__('late').K",
                "late()",
                "far/late.txt",
            ),
            ("import importlib; K = importlib.import_module('out' + 'er').K", "K", "lib/outer.txt"),
            (
                "from concurrent.futures import ThreadPoolExecutor as T\n"
                "K = float(T().submit((HERE / 'k').read_text).result())",
                "K",
                "r/k",
            ),
        ],
    )
    def test_a_file_that_it_read_is_watched(self, top, push, file):
        for module in "lib/outer.py", "lib/space/inner.py", "far/late.py":
            write(module, "K = float(open(__file__[:-2] + 'txt').read())")
        write(file, "0.01\n")
        for _ in range(2):  # a module that this process has imported before is no different
            Path("r/m.parquet").unlink(missing_ok=True)
            self.accept(top, push)
        assert status() == "identical"
        write(file, "0.01\r\n")
        assert status() == "identical"
        write(file, "0.02\n")
        assert (status(), status(ignore="pilot")) == ("stale", "identical")
        assert lander.accept("r").results[0].action == "rewritten" and status() == "identical"

    def test_a_file_that_appears_is_noticed_and_one_that_it_writes_is_not(self):
        top = "try: K = float((HERE / 'k').read_text())\nexcept OSError: K = 0\n"
        self.accept(
            top + "(HERE / 'log.txt').write_text('a'); list(HERE.parent.glob('lib/*'))", "K"
        )
        write("r/log.txt", "b")
        assert status() == "identical"
        for name in ("r/k", "lib/new"):
            new = write(name, "0.01")
            assert status() == "stale"
            new.unlink()

    @pytest.mark.parametrize(
        ("top", "file"),
        [
            ("K = 0.01 * (HERE / 'tuning').exists()", "r/tuning"),
            ("import os; K = 0.01 * os.path.isfile('tuning')", "tuning"),
            (
                "import sys; sys.path.append('far')\ntry: from mine import K\nexcept: K = 0",
                "far/mine.py",
            ),
            ("K = 0.01 * len(list(HERE.glob('*.json')))", "r/a.json"),
        ],
    )
    def test_what_it_looked_for_and_missed_is_watched(self, top, file):
        self.accept(top, "K")
        write("r/notes.txt", "")
        assert status() == "identical"
        write(file, "K = 0.01")
        assert status() == "stale"

    def test_a_module_is_watched_however_it_was_loaded_and_no_old_bytecode_flies(self, monkeypatch):
        monkeypatch.setattr(sys, "dont_write_bytecode", False)
        top = "import importlib.util as u\nspec = u.spec_from_file_location('k', 'far/k.py')\n"
        top += "spec.loader.exec_module(k := u.module_from_spec(spec))"
        written = write("far/k.py", "K = 0.01").stat().st_mtime_ns
        self.accept(top, "k.K")
        os.utime(write("far/k.py", "K = 0.02"), ns=(written, written))
        assert status() == "stale" and lander.accept("r").passed
        assert lander.load("r/m.parquet").arrays["throttle"][0] == 0.02

    def test_a_cache_is_watched_but_a_log_is_not(self):
        top = "import logging, pyarrow\nlog = logging.getLogger(str(HERE))\n"
        top += (
            "log.handlers or log.addHandler(logging.FileHandler('out.txt'))\nlog.error('flying')\n"
        )
        top += "(HERE / 'cache').exists() or (HERE / 'cache').write_text('0.01')"
        write("r/n.toml", FROM_FILE)
        self.accept(top, "float((HERE / 'cache').read_text())")
        assert lander.accept("r").passed and lander.verify("r").passed
        write("r/cache", "0.02")
        assert lander.verify("r").counts["stale"] == 2

    def test_a_variable_is_watched_and_not_stored(self, monkeypatch):
        monkeypatch.setenv("PUSH", "0.0123456")
        self.accept("import os", "float(os.environ.get('PUSH', 0))")
        assert status() == "identical" and "0123456" not in str(
            lander.load("r/m.parquet").origin.needs
        )
        monkeypatch.delenv("PUSH")
        assert status() == "stale"

    def test_a_path_that_the_source_fixes_does_not_move_with_the_project(self):
        self.accept(push=f"float(open({str(write('r/k', '0.01').absolute())!r}).read())")
        shutil.copytree("r", "deeper/r")
        assert status("deeper") == "identical"
        write("r/k", "0.02")
        assert status("deeper") == "stale"

    def test_a_flight_with_no_mission_beside_it_still_knows_its_pilot(self):
        self.accept()
        lander.run("r/m.toml").save("out/a.parquet")
        assert status("out") == "identical"
        self.accept(push="0.01")
        assert (status("out"), status("out", ignore="pilot")) == ("stale", "identical")
        assert lander.accept("out").results[0].action == "left"
        Path("r/law.py").unlink()  # as for whoever is sent the flight alone
        assert status("out") == "identical"

    def test_a_library_is_found_by_its_name_and_a_package_has_a_version(self, monkeypatch):
        write("lib/kit/__init__.py", "from .inner import K"), write("lib/kit/inner.py", "K = 0.01")
        about = "Metadata-Version: 2.1\nName: kit\nVersion: {}\n"
        write("lib/kit-1.dist-info/METADATA", about.format("1.0"))
        self.accept("import kit, numpy", "kit.K")
        needs = {name: value for _, name, value in lander.load("r/m.parquet").origin.needs}
        assert needs.keys() == {"law.py", "kit", "kit/__init__.py", "kit/inner.py", "numpy"}
        monkeypatch.syspath_prepend(Path("lib").rename("moved").absolute())
        assert status() == "identical"
        write("moved/kit-1.dist-info/METADATA", about.format("1.1"))
        (changed,) = lander.verify("r").results[0].changed_keys
        assert (changed.expected, changed.actual) == ("kit 1.0", "1.1")

    def test_what_another_program_told_it_is_unchecked(self):
        self.accept("import subprocess, sys; subprocess.run([sys.executable, '-V'], stdout=-3)")
        assert (status(), status(ignore="pilot")) == ("unchecked", "identical")

    def test_a_flight_from_before_such_lists_passes_only_if_its_pilot_can_read_nothing(self):
        for top, expected in (None, "identical"), ("import json", "unchecked"):
            write("r/law.py", f"{top or 'import math'}\nfly = lambda m: lambda s: {{}}")
            flight = lander.run(write("r/m.toml", FROM_FILE))
            replace(flight, origin=replace(flight.origin, needs=())).save("r/m.parquet")
            assert status() == expected
        assert lander.accept("r").passed and status() == "identical"

    def test_a_log_that_a_rule_reads_is_unchecked_under_a_change(self, cli):
        self.accept()
        assert status(overrides="physics.max_accel=50") == "identical"
        self.accept(mission='limits.always.ok = "load < 20"\nparams.k = 1')
        assert status() == "identical"
        result = cli("verify", "r", "--set", "physics.max_accel=50", "--refly")
        assert (result.status, result.out.split()[0], "--ignore load" in result.out) == (
            1,
            "unchecked",
            True,
        )
        assert status(overrides="physics.max_accel=50", ignore="load") == "identical"
        assert status(overrides="params.k=2", ignore="load") == "unchecked"

    def test_its_sweep_stands_while_nothing_behind_it_changes(self, monkeypatch):
        write("r/low", "0"), write("r/high", "0.01")
        self.accept(push="float((HERE / ('high' if m.start.y > 2.4 else 'low')).read_text())")
        lander.sweep("r/m.toml", vary={"start.y": [2, 2.5]}, output="s/s.parquet", jobs=2)
        assert (status("s"), status("s", overrides="physics.gravity=1.7")) == (
            "identical",
            "unchecked",
        )
        write("r/high", "0.011")
        assert status("s") == "stale"
        assert lander.accept("s").passed and status("s") == "identical"
        monkeypatch.setattr("lander_cli.gate.sweep_baseline.code_digest", lambda: "another")
        assert status("s") == "unchecked"


class TestSweeps:
    def test_it_remembers_its_mission_and_its_overrides(self):
        write("c.toml", "physics.gravity = 1.5"), write("t.csv", "t,throttle\n0,0.01")
        given = {"config": "c.toml", "inputs": "t.csv", "overrides": "start.vx=0.1"}
        lander.sweep(
            write("m/a.toml", DROP), vary={"start.y": [2, 3]}, output="r/s.parquet", **given
        )
        assert status() == "identical"
        assert Path.cwd().name.encode() not in Path("r/s.parquet").read_bytes()
        for name, text in (
            ("m/a.toml", DROP + "start.fuel = 9"),
            ("c.toml", "physics.gravity = 1.4"),
        ):
            write(name, text)
            assert status() == "stale"
            assert lander.accept("r", allow_flips=True).passed and status() == "identical"
        write("t.csv", "t,throttle\n0,0.02")
        assert status() == "drifted"

    def test_a_mission_that_is_gone_is_unchecked(self):
        lander.sweep(toml := write("m/a.toml", DROP), 2, output="r/s.parquet")
        toml.unlink()
        assert (status(), status(ignore="mission")) == ("unchecked", "identical")
        assert not (lander.accept("r").passed or lander.check("r").passed)

    def test_one_of_format_1_is_held_to_a_mission_of_its_name(self):
        old = ROOT / "tests" / "promises" / "format-1"
        sweep, toml = (shutil.copy(old / name, ".") for name in ("sweep.parquet", "lander.toml"))
        assert status(sweep) == "identical"
        write(toml, "physics.gravity = 2\n" + Path(toml).read_text())
        assert (status(sweep), status(sweep, ignore="mission")) == ("unchecked", "identical")

    def test_one_whose_cases_are_all_invalid_is_unchecked(self):
        lander.sweep(write("m.toml", DROP), vary={"start.y": [-9, -8]}, output="r/s.parquet")
        assert status() == "unchecked"

    def test_a_rate_must_be_shown_by_the_interval(self, cli):
        line = "sweep", write("m.toml", DROP), "--min-success"
        result = cli(*line, 0.9, "-n", 20)
        assert (result.status, "35 would show it to be above" in result.out) == (1, True)
        assert wilson(34, 34)[0] < 0.9 < wilson(35, 35)[0]  # n / (n + 1.96²)
        assert [
            cli(*line, *more).status for more in ((0.9, "-n", 34), (0.9, "-n", 35), (1, "-n", 1))
        ] == [1, 0, 0]


class TestProject:
    def test_defaults_above_the_repository_are_not_read(self, cli, monkeypatch):
        write(".lander.toml", "atol = 1000"), Path("project/.git").mkdir(parents=True)
        monkeypatch.chdir("project")
        fly(start__y=2).save("a.parquet")
        assert cli("verify", "a.parquet", "--set", "physics.gravity=1.621").status == 1

    def test_every_report_names_what_loosened_the_gate(self, cli, stored):
        write(".lander.toml", 'atol = 1000\nrefly = true\nignore = ["accel"]')
        files = {"--junit": "j.xml", "--markdown": "m.md", "--html": "h.html"}
        words = "loosened by --atol 1000.0 --ignore accel --refly"
        assert words in cli("verify", "r", *(word for pair in files.items() for word in pair)).out
        write("r.json", cli("verify", "r", "--json").out)
        assert words in cli("report", "r.json").out
        assert all(words in Path(file).read_text("utf-8") for file in files.values())
        assert words in python("-m", "pytest", "-q", "--lander-flights", "r").stdout

    @pytest.mark.parametrize("folder", ["build/flights", "dist", ".golden", "../outside"])
    def test_pytest_collects_a_folder_wherever_it_lies_and_takes_its_ids(self, monkeypatch, folder):
        write("p/pytest.ini", f"[pytest]\nlander_flights = {folder}")
        monkeypatch.chdir("p")
        write("test_a.py", "def test_a(): assert 1")
        lander.accept(write(f"{folder}/deep/a.toml", DROP)), write(f"{folder}/b.toml", DROP)

        def printed(*words):
            return python(
                "-m",
                "pytest",
                "-q",
                *words,
                PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
                PYTEST_PLUGINS="lander_cli.pytest_plugin",
            ).stdout

        everything = printed()
        assert "1 failed, 2 passed in" in everything
        failed = everything.partition("FAILED ")[2].split()[0]
        assert failed == f"{folder}/b.parquet"
        assert "1 failed in" in printed(failed) and "1 passed in" in printed(
            f"{folder}/deep/a.parquet"
        )
        assert "1 passed in" in printed("-c", "pytest.ini", f"{folder}/deep")

    @pytest.mark.skipif(sys.platform == "win32", reason="it needs bash")
    def test_the_action_keeps_the_jobs_engine_and_works_from_a_subfolder(self):
        steps = [
            part.partition("\n\n")[0].partition("\n    - ")[0]
            for part in (ROOT / "action.yml").read_text().split("run: |\n")[1:]
        ]
        subprocess.run(["git", "init", "-q"], check=True)
        write("tools/lander/pyproject.toml", ""), write("tools/lander/lander_cli/a.py", "")
        write("bin/lander", '#!/bin/sh\necho "$LANDER_ENGINE" > seen').chmod(0o755)
        given = "GITHUB_ACTION_PATH=$PWD/tools/lander GITHUB_OUTPUT=$PWD/out UV_TOOL_BIN_DIR=bin"
        given += " RUNNER_TEMP=$PWD RUNNER_OS=Linux RUNNER_ARCH=X64"
        write("lander-compiled/entry/code.gz", "")
        for step in steps:
            subprocess.run(
                ["bash", "-eo", "pipefail", "-c", f"export {given} LANDER_ENGINE=mine\n{step}"],
                check=True,
            )
        assert (
            Path("out").read_text().startswith("digest=") and Path("seen").read_text() == "mine\n"
        )
        assert "\nkey=lander-compiled-Linux-X64-" in Path("out").read_text()
        assert "LANDER_ENGINE:" not in (ROOT / "action.yml").read_text()


class TestNothingIsLost:
    def by_hand(self, path, **keys):
        flight = lander.run("scripted", overrides=keys)
        replace(
            flight, mission=flight.mission.model_copy(update={"script": None}), origin=ByHand()
        ).save(path)
        return Path(path).read_bytes()

    @pytest.mark.parametrize("change", [("physics.gravity", 3, 1.62), ("sim.rate", 0.5, 60)])
    def test_a_hands_controls_survive_accept(self, change):
        (key, *values), whole = change, self.by_hand("h.parquet")
        for value, outcome in zip(values, ("other", "LANDED"), strict=True):
            lander.accept("h.parquet", overrides={key: value}, allow_flips=True)
            assert (lander.load("h.parquet").outcome == "LANDED") == (outcome == "LANDED")
            assert status("h.parquet") == "identical"
        assert Path("h.parquet").read_bytes() == whole

    def test_a_flight_by_hand_follows_its_mission_but_for_what_was_tuned(self):
        tuned = lander.run(write("r/m.toml", DROP), overrides={"physics.gravity": 1})
        replace(tuned, origin=ByHand(("physics.gravity",))).save("r/m.parquet")
        write("r/m.toml", DROP + 'pilot = "auto"')
        assert status() == "identical"
        write("r/m.toml", DROP + 'pilot = "auto"\nstart.vx = 0.5')
        assert status() == "stale" and lander.accept("r").passed
        flight = lander.load("r/m.parquet")
        assert (flight.origin.source, flight.mission.physics.gravity, flight.touchdown["vx"]) == (
            "hand",
            1,
            0.5,
        )

    def test_an_import_is_stale_once_its_mission_has_changed(self):
        lander.export(lander.run(write("r/m.toml", DROP)), "log.csv")
        lander.import_flight("log.csv", mission="r/m.toml", overrides="start.fuel=100.5").save(
            "r/m.parquet"
        )
        assert status(ignore="fuel", atol=1e-9) == "close"
        write("r/m.toml", DROP + "physics.gravity = 1.7")
        assert status(ignore="fuel", atol=1e-9) == "stale"

    @pytest.mark.parametrize(
        "line",
        [
            "run m.toml",
            "replay a.parquet",
            "sweep m.toml -n 1",
            "sweep m.toml --case 0",
            "import log.csv",
        ],
    )
    def test_only_force_replaces_a_flight_by_hand(self, cli, line):
        (
            (flight := lander.run(write("m.toml", DROP))).save("a.parquet"),
            lander.export(flight, "log.csv"),
        )
        whole, words = self.by_hand("h.parquet"), [*line.split(), "-o", "h.parquet"]
        assert "--force" in (refused := cli(*words)).err and refused.status == 2
        assert Path("h.parquet").read_bytes() == whole
        assert cli(*words, "--force").status == 0 and Path("h.parquet").read_bytes() != whole

    @pytest.mark.parametrize(
        ("line", "name"),
        [
            ("sweep r/m.toml -n 1 --set start.y=20 --keep-failures out", "out/case-0.parquet"),
            ("import log.csv --split -o out/f.parquet", "out/f-2.parquet"),
            ("render r -o out --format png --size 64x64", "out/m.png"),
            ("verify r --set physics.gravity=9 --video out", "out/m.mp4"),
        ],
    )
    def test_a_name_that_lander_makes_up_replaces_nothing(self, cli, stored, line, name):
        write("log.csv", "t,altitude\n0,9\n1,6\n2,3\n3,0\n0,8\n1,5\n2,2\n3,0\n")
        mine, listings = write(name, "mine"), []
        for _ in range(2):  # the same output again needs no further name
            assert cli(*line.split()).status < 2
            listings.append(sorted(Path("out").iterdir()))
        assert mine.read_text() == "mine" and listings[0] == listings[1]
        assert mine.with_stem(f"{mine.stem}-2") in listings[0]

    def test_shards_that_share_a_summary_keep_each_others_lines(self):
        for number in range(8):
            fly(start__y=2 + number).save(f"r/{number}.parquet")
        # Each dawdles between reading the file and writing it.
        script = """
import sys, time, lander_cli as lander
from lander_cli.gate import summary
write = summary.write_bytes
summary.write_bytes = lambda *given: time.sleep(1) or write(*given)
lander.accept("r", shard=sys.argv[1], summary="s.txt")
"""
        shards = [subprocess.Popen([sys.executable, "-c", script, f"{n}/2"]) for n in (1, 2)]
        assert [shard.wait() for shard in shards] == [0, 0]
        assert Path("s.txt").read_text().count(".parquet") == 8
        assert sorted(path.name for path in Path().iterdir()) == ["r", "s.txt", "test.toml"]
