"""The gate on an engine, and what it says of engines that misbehave."""

import os
import sys
import time
from pathlib import Path

import pytest

import lander_cli as lander
from tests.engines.games import NODE, game, level, needs_node, pids
from tests.support import write


@pytest.fixture
def corpus():
    for height in 2, 4, 9:
        level(f"params.height = {height}\nscript = [{{at = 0, strafe = 0.5}}]", f"r/{height}.toml")
    assert lander.accept("r", engine=game()).passed
    Path("pids").unlink()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def assert_all_ended():
    if sys.platform == "linux":
        deadline = time.monotonic() + 20
        while any(map(is_running, pids())) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert not any(map(is_running, pids()))


def test_an_unchanged_engine_is_identical_on_one_process_in_any_order(corpus):
    backwards = sorted(Path("r").glob("*.parquet"), reverse=True)
    assert lander.verify(backwards, engine=game()).counts["identical"] == 3
    assert len(pids()) == 1
    assert_all_ended()


def test_no_engine_outlives_its_worker(corpus):
    stubborn = game("import atexit; atexit.register(time.sleep, 600)")
    assert lander.verify("r", engine=stubborn, jobs=2).counts["identical"] == 3
    assert_all_ended()


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ("POINTS = 2", "drifted", "score 1"),
        ("BOUNCE = 0.4", "drifted", "largest errors"),
        ("HARDEST = 5", "flipped", "LANDED -> CRASHED (too hard)"),
        (
            "edit = lambda r: r | ({'reason': 'safe'} if 'reason' in r else {})",
            "drifted",
            "at rest -> safe",
        ),
        (
            "edit = lambda r: r | ({'event': 'coin'} if r['score'] == 3 else {})",
            "drifted",
            "1 coin",
        ),
        ("columns['score'] = 'pt'", "drifted", "the unit of score"),
        ("controls['strafe'] = [-2, 2]", "drifted", "the range of strafe"),
        ("del columns['score']", "drifted", "the role of score: state -> extra"),
        (
            "edit = lambda r: r if r['t'] else r | {'terrain': [[0, 0], [1, 0]]}",
            "drifted",
            "terrain",
        ),
    ],
)
def test_a_change_to_the_game_turns_the_gate_red(cli, corpus, change, status, words):
    result = cli("verify", "r", "--engine", game(change), "--all")
    assert (result.status, status in result.out, words in result.out) == (1, True, True)


def test_edited_inputs_are_stale():
    write("r/c.csv", "t,strafe\n0.5,1\n99,0")
    lander.accept(level('inputs = "c.csv"'), engine=game())
    write("r/c.csv", "t,strafe\n0.5,1\n99,1")
    assert lander.verify("r", engine=game()).passed
    write("r/c.csv", "t,strafe\n0.6,1")
    assert lander.verify("r", engine=game()).results[0].status == "stale"


def test_verify_without_the_engine_is_an_error(cli, corpus, monkeypatch):
    result = cli("verify", "r")
    assert (result.status, "an engine, and needs it" in result.err) == (2, True)
    monkeypatch.setenv("LANDER_ENGINE", game())
    assert cli("verify", "r").status == 0


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            "edit = lambda r: r | {'x': os.getpid() if r['score'] > 6 else r['x']}",
            "is not deterministic: the same controls again differ from frame 7, in x",
        ),
        (
            "edit = lambda r: r | {'x': 7} if flights > 1 and r['score'] == 4 else r",
            "keeps state between flights: a new process differs from frame 4, in x",
        ),
    ],
)
def test_an_engine_that_disagrees_with_itself_is_blamed_and_not_a_change(
    cli, corpus, change, words
):
    result = cli("verify", "r", "--engine", game(change))
    assert (result.status, words in result.out, "lander accept" in result.out) == (1, True, False)


def on_the_second(action):
    due = "params['height'] == 4 and row['score'] == 5"
    return f"def edit(row):\n    if {due}:\n        {action}\n    return row"


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ("time.sleep(99)", "within 2 s"),
        ("raise KeyError('wind')", "exited with status 1. It said: KeyError: 'wind'"),
        ("print('debug: hello')", "printed 'debug: hello', which is not a JSON object"),
        ("sys.stdout.write('x' * 10**7)", "bytes on one line: 'xxx"),
        # In blocks, since a line that comes only after the flight has ended is the next one's.
        ("[print(f'{json.dumps(row)}\\n' * 10**4) for _ in range(1000)]", "the extra line"),
        ("del row['vy']", "which has no vy"),
        ("row['vy'] = float('nan')", "which has vy = nan"),
        ("row['vy'] = '3'", "which has vy = '3'"),
        ("row['t'] = 0", "whose t is out of order"),
        ("row['outcome'] = 'WON'", "whose outcome is not valid"),
        ("row['event'] = 7", "whose event is not valid"),
        (
            "os.fork() and os._exit(3); print(os.getpid(), file=open('pids', 'a')); time.sleep(99)",
            "exited with status 3",
        ),
    ],
)
def test_a_faulty_flight_is_named_and_the_others_still_run(corpus, action, words):
    if "fork" in action and not hasattr(os, "fork"):
        pytest.skip("it needs fork")
    timeout = 2 if action[5:] == "sleep(99)" else 60
    failed, *others = lander.verify(
        "r", engine=game(on_the_second(action)), engine_timeout=timeout
    ).results
    assert (failed.status, [result.status for result in others]) == ("error", ["identical"] * 2)
    assert "flight 4: at frame" in failed.error and words in failed.error
    assert_all_ended()


def test_a_flood_on_stderr_is_harmless(corpus):
    assert lander.verify("r", engine=game(on_the_second("sys.stderr.write('x' * 10**7)"))).passed


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("print('Welcome!')", "began with 'Welcome!'"),
        ("columns['vy'] = 3", "each column's unit"),
        ("controls['strafe'] = [1, -1]", "each control's range"),
        ("columns['throttle'] = ''", "cannot declare 'throttle'"),
        ("columns.update({str(n): '' for n in range(200)})", "over the limit of 200"),
        ("import atexit; atexit.register(say, {'t': 9})", "after its last row"),
    ],
)
def test_a_faulty_greeting_or_ending(cli, change, words):
    result = cli("run", level(), "--engine", game(change))
    assert (result.status, words in result.err, Path("m.parquet").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("change", "name", "passed"),
    [
        ("print('Welcome!')", "protocol", False),
        ("edit = lambda r: r | {'x': os.getpid()}", "determinism", False),
        ("edit = lambda r: r | {'x': flights}", "restart", False),
        (
            "edit = lambda r: r | {'x': len(message.get('step', {}).get('strafe', []))}",
            "steps",
            False,
        ),
        ("import atexit; atexit.register(time.sleep, 600)", "exit", False),
        ("edit = lambda r: r | {'y': -r['y'], 'vy': -r['vy']}", "axes", None),
        ("edit = lambda r: r | {'vy': -r['vy']}", "axes", None),
        ("columns['vy'] = 'px/s'", "units", None),
    ],
)
def test_engine_check_says_what_to_fix(cli, change, name, passed):
    result = cli("engine-check", game(change), "--mission", level(), "--json")
    doubtful = [(c["name"], c["passed"]) for c in result.json["checks"] if not c["passed"]]
    assert (result.status, doubtful) == (int(passed is False), [(name, passed)])


@needs_node
def test_the_examples_pass_engine_check(cli):
    assert "warning" not in (result := cli("engine-check", NODE)).out and result.status == 0


def test_the_python_helper_keeps_what_the_game_prints_off_the_protocol(cli):
    write(
        "e.py",
        """
import numpy as np
from lander_cli.engine import serve
def start(mission):
    global y
    y = np.float32(mission["params"]["height"])
    return {"x": 0, "y": y, "hit": False}
def step(controls):
    global y
    y -= controls["dive"]
    print("debug")
    return {"x": 0, "y": y, "hit": y <= 0} | ({"outcome": "CRASHED"} if y <= 0 else {})
serve(start, step, columns={"hit": ""}, controls={"dive": (1, 2)})
""",
    )
    flight = lander.run(level("params.height = 3"), engine=f'"{sys.executable}" e.py')
    assert (flight.outcome, flight.arrays["hit"].tolist()) == ("CRASHED", [0, 0, 0, 1])
    assert flight.arrays["t"].tolist() == [0, 0.1, 0.2, 0.3]


def test_accept_without_the_engine_asks_for_it(cli, corpus):
    for mission in Path("r").glob("*.toml"):
        mission.unlink()
    result = cli("accept", "r")
    assert (result.status, "--engine" in result.out, "--game" in result.out) == (1, True, False)
