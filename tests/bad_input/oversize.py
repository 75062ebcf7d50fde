"""Files that are over a limit, the commands that read them, and a way to run those under a cap."""

import copy
import json
import os
import subprocess
import sys
from collections.abc import Callable
from math import inf, nan
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import lander_cli as lander
from tests.bad_input.forging import forge, opened
from tests.support import ROOT, write

CAP = 2 * 10**9  # bytes of address space
OVER = 1_000_001
READERS = {
    "flight": [
        "show bad",
        "check bad",
        "verify bad",
        "replay bad",
        "diff lander.parquet bad",
        "render bad -o out.png",
        "plot bad -o out.png",
        "export bad -o out.csv",
        "run hop --inputs bad",
    ],
    "mission": [
        "run bad",
        "sweep bad -n 2",
        "run hop --config bad",
        "import log.csv --mission bad -o o",
    ],
    "table": [
        "run hop --inputs bad",
        "import bad -o out.parquet",
        "run hop --set terrain.file=bad",
    ],
    "terrain": ["run hop --set terrain.file=bad"],
    "controls": ["run hop --inputs bad"],
    "result": ["report bad"],
}
# Several command lines in one process, which starts as `lander` does.
_RUN_ALL = """
import io, json
from contextlib import redirect_stderr, redirect_stdout
from lander_cli import cli

def run_all(lines, execute=cli.execute):
    for line in lines:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as err:
            status = execute(line.split())
        print(json.dumps([status, err.getvalue()]))

cli.execute = run_all
cli.main()
"""


class Case(NamedTuple):
    name: str
    readers: list[str]  # command lines, in which the word `bad` stands for the file
    words: str  # that the refusal must hold
    make: Callable[[str], object]

    @property
    def file(self):
        return self.name.replace(" ", "-")

    @property
    def lines(self):
        return [line.replace("bad", self.file) for line in self.readers]


def capped(*arguments):
    """Runs Python with at most 2 GB of address space."""
    limited = ["sh", "-c", f'ulimit -v {CAP // 1024} && exec "$@"', "sh", sys.executable]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(
        [*limited, *arguments], env=environment, capture_output=True, text=True, timeout=240
    )


def run_capped(lines):
    """The status and the stderr of each command line."""
    done = capped("-c", _RUN_ALL, *lines)
    assert (done.returncode, done.stderr) == (0, "")
    return [tuple(json.loads(line)) for line in done.stdout.splitlines()]


def prepare():
    """The sound files that the cases start from."""
    lander.run(write("l.toml", "start.y = 2\nterrain.points = [[0, 0], [400, 0]]")).save(
        "lander.parquet"
    )
    scene = 'kind = "bodies"\nsim.max_time = 0.05\nfill = [{ count = 2 }]'
    lander.run(write("b.toml", scene)).save("bodies.parquet")
    write("log.csv", "t,y\n0,9\n1,5\n")


def _stored(changes, raw="0", kind="lander"):
    """A flight whose mission has these dotted keys. `...` stands for the JSON that `raw` gives."""

    def make(path):
        table, document = opened(f"{kind}.parquet")
        _change(document, changes)
        text = json.dumps(document, separators=(",", ":"), default=lambda _: "@")
        forge(path, table, text.replace('"@"', raw() if callable(raw) else raw))

    return make


def _change(document, changes):
    for key, value in copy.deepcopy(changes).items():
        *tables, name = key.split(".")
        outer = document["mission"]
        for table in tables:
            outer = outer[table]
        outer[name] = value


def _repeated(path, table, times, metadata=None, **options):
    """Quick to write, and small on disk."""
    with pq.ParquetWriter(
        path, table.schema, compression="zstd", store_schema=False, **options
    ) as writer:
        for _ in range(times):
            writer.write_table(table)
        writer.add_key_value_metadata(metadata or {})


def _rows(rows, times, changes, kind="lander"):
    def make(path):
        table, document = opened(f"{kind}.parquet")
        _change(document, changes)
        first = table[:1].to_pylist()[0]
        block = {name: _same(value, rows) for name, value in first.items()}
        sealed = pq.read_metadata(forge(path, table, document)).metadata
        _repeated(path, pa.table(block), times, {**sealed, b"ARROW:schema": _arrow_schema(table)})

    return make


def _arrow_schema(table):
    """With which a file counts as a copy, and needs no digest of its bytes."""
    pq.write_table(table, "copy.parquet")
    return pq.read_metadata("copy.parquet").metadata[b"ARROW:schema"]


def _same(value, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [value])


def _state(text):
    def make(path):
        table, document = opened("lander.parquet")
        table = table.set_column(12, "state", _same(text(), len(table)))
        forge(path, table, document, hash="0" * 64, write_statistics=False)

    return make


def _control(value):
    def make(path):
        table, document = opened("lander.parquet")
        forge(path, table.set_column(10, "throttle", pa.array([value] * len(table))), document)

    return make


def _text(text):
    return lambda path: write(path, text() if callable(text) else text)


def _sparse(size):
    return lambda path: os.truncate(write(path, "t,x,y,throttle\n"), size)


def _table(rows, times=1, columns=("t", "x", "y", "throttle"), value=0.0, **options):
    def make(path):
        cells = _same(value() if callable(value) else value, rows)
        if options.get("use_dictionary") is False:
            cells = cells.dictionary_decode()
        _repeated(path, pa.table(dict.fromkeys(columns, cells)), times, **options)

    return make


def _metadata(path):
    _repeated(path, pa.table({"t": [0.0]}), 1, {"note": "x" * 65_000_000})


def _shards(path):
    document = lander.check("lander.parquet").summary() | {"shard": {"index": 1, "count": 10**12}}
    Path(path).write_text(json.dumps(document))


def _cases(prefix, *rows):
    return [Case(f"{prefix} {name}", READERS[prefix], words, make) for name, words, make in rows]


_POINTS, _BODIES, _FRAMES = "1,000,000 terrain points", "limit of 1,000,000", "10,000,000 frames"
_CROWD = {"fill": [{"count": 10**6, "radius": 0.01}], "sim.max_time": 1e5}
_DELTA = {
    "use_dictionary": False,
    "column_encoding": {"t": "DELTA_BYTE_ARRAY"},
    "data_page_size": 2**30,
}
CASES = [
    *_cases(
        "mission",
        ("size", "limit of 16 MB", _sparse(16_000_001)),
        ("depth", "limit of 32", _text("a = " + "[" * 10**6)),
        ("points", _POINTS, _text(lambda: "terrain.points = [" + "[1,2]," * OVER + "]")),
        ("spacing", _POINTS, _text("terrain = { points = false, width = 1e9, spacing = 1e-3 }")),
        ("frames", _FRAMES, _text("sim.max_time = 1e9")),
        ("substeps", "at most 1,000", _text("sim.substeps = 1001")),
        ("nan", "finite", _text("physics.gravity = nan")),
        (
            "late nan",
            "finite",
            _text(lambda: "terrain.points = [" + "[1,2]," * 999_999 + "[3,nan]]"),
        ),
        (
            "listed bodies",
            "1,000,000 bodies",
            _text(lambda: "body = [" + "{x=1,y=1}," * OVER + "]"),
        ),
    ),
    Case("loop", ["run bad", "sweep bad -n 2"], "loop of bases", _text('base = "loop"')),
    Case("endless", ["run /dev/zero", "run hop --config /dev/zero"], "limit of 16 MB", _text("")),
    Case("bodies", ["run bad"], _BODIES, _text('kind = "bodies"\nfill = [{ count = 1000001 }]')),
    Case(
        "overflow", ["run bad"], "stopped being finite", _text("start.vy = 1e308\nsim.rate = 0.1")
    ),
    Case("size", ["render lander.parquet -o o.png --size 7681x4320"], "7680x4320", _text("")),
    Case(
        "length", ["render lander.parquet -o o.mp4 --duration 4e4"], "1,000,000 pictures", _text("")
    ),
    Case("cases", ["sweep hop -n 99999999999"], "4,294,967,296", _text("")),
    *_cases(
        "flight",
        ("metadata", "limit of 64 MB", _stored({"name": ...}, lambda: f'"{"x" * 65_000_000}"')),
        (
            "values",
            "6,000,000 values",
            _stored({"script": ...}, lambda: f"[{'[],' * 4 * 10**6}[]]"),
        ),
        ("depth", "limit of 32", _stored({"params": ...}, "[" * 33 + "]" * 33)),
        ("abyss", "limit of 32", _stored({"params": ...}, "[" * 10**5 + "]" * 10**5)),
        ("keys", "10,000 keys", _stored({"params": dict.fromkeys(map(str, range(10_001)), "x")})),
        ("points", _POINTS, _stored({"terrain.points": ...}, lambda: f"[{'[1,2],' * OVER}[1,2]]")),
        ("spacing", _POINTS, _stored({"terrain": {"width": 1e9, "spacing": 1e-3}})),
        ("packed terrain", "Give an array", _stored({"terrain.points": "eJztwTEBAAAAwqD1T20"})),
        ("frames", _FRAMES, _stored({"sim.max_time": 1e9})),
        ("substeps", "at most 1,000", _stored({"sim.substeps": 1001})),
        ("base", "base: unknown key", _stored({"base": "hop"})),
        ("nan", "physics.gravity: cannot be nan", _stored({"physics.gravity": nan})),
        ("bodies", _BODIES, _stored({"fill": [{"count": OVER}]}, kind="bodies")),
        (
            "listed bodies",
            "1,000,000 bodies",
            _stored({"body": ...}, lambda: "[" + '{"x":1,"y":1},' * OVER + "{}]", "bodies"),
        ),
        ("body steps", "limit of 1e+11", _stored(_CROWD, kind="bodies")),
        (
            "absent bodies",
            "1,000,000 lasting",
            _stored(_CROWD | {"sim.max_time": 99}, kind="bodies"),
        ),
        ("rows", _FRAMES, _rows(250_001, 40, {})),
        ("more rows than time", "can give only 36,001", _rows(40_000, 1, {})),
        (
            "repeated rows",
            "not in order",
            _rows(10**5, 10, _CROWD | {"sim.max_time": 99}, "bodies"),
        ),
        ("long text", "column state unpacks", _state(lambda: "x" * 30_000_000)),
        ("nan control", "column throttle has gaps", _control(nan)),
        ("infinite control", "column throttle holds inf", _control(inf)),
    ),
    *_cases(
        "table",
        ("size", "limit of 1 GB", _sparse(10**9 + 1)),
        ("rows", "over the limit of 1", _table(10**6, 11, ["t"])),
        ("lines", "over the limit of 1", _text(lambda: "t,x,y,throttle\n" + "0\n" * 10_001_000)),
        ("dictionary", "1 GB once unpacked", _table(20_000, value="x" * 10**6)),
        ("prefixes", "1 GB once unpacked", _table(500, 21, ["t"], "x" * 10**5, **_DELTA)),
        ("cells", "1 GB once unpacked", _table(900_000, 1, list(map(str, range(140))))),
        ("metadata", "limit of 64 MB", _metadata),
    ),
    *_cases("terrain", ("points", _POINTS, _text(lambda: "x,y\n" + "1,2\n" * OVER))),
    *_cases(
        "controls",
        ("nan", "throttle is 'nan'", _text("t,throttle\n0,nan")),
        ("infinity", "is inf, not a finite", _table(1, 1, ["throttle", "t"], inf)),
    ),
    *_cases(
        "result",
        ("size", "limit of 1 GB", _sparse(10**9 + 1)),
        ("depth", "not a whole result", _text("[" * 10**6)),
        ("shards", "not a whole result", _shards),
    ),
]
