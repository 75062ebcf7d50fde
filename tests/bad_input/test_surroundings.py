"""Hard places to run in: a read-only install, closed pipes, a full disk, and awkward names."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import lander_cli as lander
from tests.support import ROOT, python, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and names")

LANDER = [sys.executable, "-m", "lander_cli"]
MISSION = "start.y = 2\nterrain.points = [[0, 0], [400, 0]]\n"
# Command lines from a JSON file, in one process that starts as `lander` does.
RUN_ALL = """
import json, os, resource, sys
from lander_cli import cli

def run_all(_, execute=cli.execute):
    lines, size = json.load(open("lines.json"))
    if size:
        import lander_cli.reports.charts  # so that matplotlib's font cache is not cut off
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    print([execute([os.fsdecode(w.encode("latin-1")) for w in line]) for line in lines])

cli.execute = run_all
cli.main()
"""


def run_all(lines, size=None, before=(), **environment):
    """Each line's status, and all that went to stderr. No file may grow beyond `size` bytes."""
    words = [[os.fsencode(word).decode("latin-1") for word in line] for line in lines]
    write("lines.json", json.dumps([words, size]))
    done = subprocess.run(
        [*before, sys.executable, "-B", "-c", RUN_ALL],
        env={k: v for k, v in (os.environ | environment).items() if v is not None},
        capture_output=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1]), done.stderr.decode(errors="replace")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_read_only_install_with_no_home(tmp_path):
    # Root writes anywhere, unless it gives up its capabilities.
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    if powerless and not shutil.which("setpriv"):
        pytest.skip("root needs setpriv to be kept from writing")
    site = tmp_path / "site"
    shutil.copytree(ROOT / "lander_cli", site / "lander_cli", ignore=lambda *_: ["__pycache__"])
    # The whole loop takes long to compile, and any kernel meets the same cache.
    pilot = (
        "from lander_cli.numerics import jit, scalars\nimport os\nos.environ['LANDER_JIT'] = '1'\n"
    )
    pilot += "assert jit.Entry(scalars.greater)(1.0, 2.0) == 2.0 and 'site' in jit.__file__\n"
    pilot += "os.environ['LANDER_JIT'] = '0'\ngo = lambda mission: lambda state: {}"
    write("law.py", pilot), write("m.toml", MISSION)
    places = [site, *site.rglob("*")]
    for place in places:
        place.chmod(0o555)
    lines = [
        "run m.toml --pilot law.py:go",
        "plot m.parquet -o m.png",
        "run m.toml -o site/f.parquet",
    ]
    caches = dict.fromkeys(
        ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR", "LANDER_CACHE_DIR")
    )
    statuses, said = run_all(
        map(str.split, lines), None, powerless, HOME=str(site), PYTHONPATH=str(site), **caches
    )
    assert statuses == [0, 0, 2]
    assert said.startswith("error: site/f.parquet: cannot be written (Permission denied)")
    assert {site, *site.rglob("*")} == set(places)


@pytest.mark.parametrize(
    ("line", "status"), [("--help", 0), ("show --nonsense", 2), ("show absent.parquet --json", 2)]
)
def test_closed_pipes_keep_the_exit_status(line, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*LANDER, *line.split()], stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == status


def test_streams_that_the_shell_closed():
    line = [*LANDER, "run", write("m.toml", MISSION)]
    assert subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "sh", *line]).returncode == 0
    assert lander.load("m.parquet").outcome == "LANDED"


@pytest.mark.parametrize("line", ["--help", "missions --json"])
def test_a_full_standard_output(line):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*LANDER, *line.split()], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr.startswith(b"error: standard output: cannot be written (No space")


def test_a_full_disk_loses_nothing(cli):
    lander.run(write("m.toml", MISSION)).save("f.parquet")
    lander.export("f.parquet", "f.csv")
    write("result.json", cli("verify", "f.parquet", "--json").out)
    lines = [
        "demo old",
        "new new.toml",
        "run m.toml -o old.parquet",
        "run ball-pit --set sim.max_time=0.02 -o old.parquet",
        "replay f.parquet -o old.parquet",
        "accept f.parquet --set physics.gravity=1.6",
        "import f.csv -o old.parquet",
        "sweep m.toml -n 2 -o old.parquet",
        "sweep m.toml -n 2 --case 1 -o old.parquet",
        "sweep m.toml -n 2 --set start.vy=-9 --keep-failures old",
        "sweep m.toml -n 2 --plot old.png",
        "plot f.parquet -o old.svg",
        "render f.parquet -o old --format png --size 64x64",
        *(f"render f.parquet -o old.{end} --size 64x64" for end in ("png", "gif", "mp4")),
        *(f"export f.parquet -o old.{end}" for end in ("csv", "jsonl")),
        "check f.parquet --junit old.xml",
        "diff f.parquet f.parquet --markdown old.md",
        "verify f.parquet --set physics.gravity=1.6 --html old.html",
        "report result.json --junit old.xml",
    ]
    for word in {word for line in lines for word in line.split() if word.startswith("old.")}:
        write(word, "precious")
    write("old/apollo11.parquet", "precious")
    before = contents()
    statuses, said = run_all(map(str.split, lines), size=20, LANDER_JIT="0")
    Path("lines.json").unlink()
    assert statuses == [2] * len(lines)
    assert said.count("cannot be written (File too large)") == len(lines)
    assert contents() == before


@pytest.mark.parametrize(
    ("name", "stored", "environment"),
    [
        ("à la Møn", "à la Møn", {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}),
        (os.fsdecode(b"caf\xe9 1"), "caf\ufffd 1", {"LC_ALL": "C"}),
    ],
)
def test_names_with_spaces_accents_and_stray_bytes(name, stored, environment):
    n = f"{name}/{name}"
    write(f"{n}.tsv", "x\ty\n0\t0\n400\t0\n"), write(f"{n}.csv", "t,throttle\n0,0.01\n")
    write(f"{n}.toml", "start.y = 2\n"), write(f"{n}.py", "go = lambda m: lambda s: {}")
    write("m.toml", f'base = "hop"\ninputs = "{stored}.csv"'), write(f"{stored}.csv", "t,turn\n0,0")
    ground = f"--set|terrain.file={n}.tsv"
    lines = [
        f"run|{n}.toml|{ground}|--inputs|{n}.csv|-o|{n} 1.parquet",
        f"run|{n}.toml|{ground}|--pilot|{n}.py:go",
        f"run|{n}.toml|{ground}|--inputs|{n} 1.parquet|--set|name={name}|-o|{n} 2.parquet",
        "run|m.toml|--set|sim.max_time=0.1",
        f"show|{n} 1.parquet",
        f"verify|{n} 1.parquet|--junit|{n}.xml|--markdown|{n}.md|--html|{n}.html",
        f"export|{n} 1.parquet|-o|{n}.jsonl",
        f"import|{n}.jsonl|-o|{n} 3.parquet",
        f"check|{name}|--only|{name} [123]|--json",
        f"render|{n} 1.parquet|-o|{n}.mp4|--size|64x64|--fps|2",
        f"plot|{n} 1.parquet|{n} 2.parquet|-o|{n}.svg",
        f"sweep|{n}.toml|{ground}|-n|2|-o|{n} cases.parquet",
        f"new|other/{name}.toml|--from|m.toml",
    ]
    statuses, said = run_all([line.split("|") for line in lines], **environment)
    assert (statuses, said) == ([0] * len(lines), "")
    first, second, third = (lander.load(f"{n} {number}.parquet") for number in (1, 2, 3))
    assert (first.name, second.name, third.name) == (stored,) * 3
    assert (first.origin.name, first.mission.terrain.file) == (f"{stored}.csv", f"{stored}.tsv")
    assert first.hash == second.hash


def test_a_fault_in_lander_itself_is_not_the_answer_no():
    done = python("-c", "from lander_cli import cli; cli.build_app = None; cli.main()", "missions")
    assert (done.returncode, done.stderr[:27]) == (2, "error: unexpected TypeError")
