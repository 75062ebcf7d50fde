"""Loading a table of controls, up to the cues that a flight takes, against Arrow's bare reader."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pyarrow.csv
import pyarrow.json

import lander_cli as lander
from lander_cli.controls.table import table_driver
from lander_cli.physics import kind_named
from tests.benchmarks.figures import Figure, best_seconds

ROWS = 1_000_000


def plain(rows):
    return "t,throttle,turn\n" + "".join(f"{k / 60!r},{a!r},{b!r}\n" for k, a, b in rows)


def spreadsheet(rows):
    """As a German spreadsheet saves it, with quotes, per cent and Windows line ends."""
    lines = (f'"{k * 1000 / 60:.2f}";"{100 * a:.1f}%";"{b:.4f}"\r\n' for k, a, b in rows)
    return "\ufeffTime (ms);Throttle;Turn\r\n" + "".join(lines).replace(".", ",")


def stopwatch(rows):
    """Times as h:mm:ss.sss, and most cells empty."""
    return "t,throttle,turn\n" + "".join(
        f"{k // 216000}:{k // 3600 % 60:02}:{k % 3600 / 60:06.3f},{a if k % 7 == 0 else ''},\n"
        for k, a, _ in rows
    )


def json_lines(rows):
    return "".join(json.dumps({"t": k / 60, "throttle": a, "turn": b}) + "\n" for k, a, b in rows)


def measure():
    mission = lander.load_mission("apollo11")
    random = np.random.default_rng(4)
    controls = random.uniform(0, 1, ROWS).tolist(), random.uniform(-1, 1, ROWS).tolist()
    rows = list(zip(range(ROWS), *controls, strict=True))

    with tempfile.TemporaryDirectory() as folder:

        def written(form, count):
            path = Path(folder, f"{form.__name__}-{count}.txt")
            path.write_bytes(form(rows[:count]).encode())
            return path

        def loading(path, count):
            def load():
                assert len(table_driver(kind_named("lander"), mission, path).cues.frames) == count

            return load

        for form, delimiter in ((plain, ","), (spreadsheet, ";"), (stopwatch, ",")):
            path, options = written(form, ROWS), pyarrow.csv.ParseOptions(delimiter=delimiter)
            ours, arrow, quarter = best_seconds(
                loading(path, ROWS),
                lambda p=path, o=options: pyarrow.csv.read_csv(p, parse_options=o),
                loading(written(form, ROWS // 4), ROWS // 4),
                rounds=3,
            )
            what = f"a million rows, {form.__name__}, over 3 times read_csv plus 1 s"
            detail = f"{ours:.2f} s, and {arrow:.2f} s for read_csv"
            yield Figure(what, ours / (3 * arrow + 1), detail, at_most=1)
            yield Figure("  a row's cost over that in a quarter", ours / quarter / 4, at_most=1.5)

        path = written(json_lines, ROWS)
        ours, arrow = best_seconds(
            loading(path, ROWS), lambda: pyarrow.json.read_json(path), rounds=3
        )
        what = "a million rows of JSON Lines, over 3 times read_json plus 1 s"
        detail = f"{ours:.2f} s, and {arrow:.2f} s for read_json"
        yield Figure(what, ours / (3 * arrow + 1), detail, at_most=1)
