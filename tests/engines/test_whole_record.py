"""All that an engine prints and does counts, and its command stays where it came from."""

import shlex
import time
from pathlib import Path

import pytest

import lander_cli as lander
from tests.engines.games import game, level, pids
from tests.support import write

VARY = {"params.height": [3, 4]}


def adding(keys):
    return game(f"edit = lambda row: row | {keys}")


@pytest.fixture
def baselines():
    """A function that stores a flight and a sweep, and one that gives their statuses."""

    def store(engine):
        assert lander.accept(level(), engine=engine).passed
        lander.sweep("r/m.toml", vary=VARY, engine=engine, output="r/s.parquet")

    return store, lambda engine, **more: [
        r.status for r in lander.verify("r", engine=engine, **more).results
    ]


@pytest.mark.parametrize(
    ("key", "before", "after"),
    [
        ("lives", "3", "0"),
        ("mode", "'easy'", "'hard'"),
        ("mode", "f'{row[\"t\"]}'", 'f\'{row["t"] + (0.25 < row["t"] < 0.35)}\''),
        ("coin", "None", "1 if 0.25 < row['t'] < 0.35 else None"),
        ("rocks", "[{'x': 1}] * 999", "[{'x': 1}] * 998 + [{'x': 2}]"),
        ("score", "2**63 - 808", "2**63 - 608"),
        ("score", "2**64 - 1", "2**64 - 2"),
        ("lives", "1", "1 + (0.25 < row['t'] < 0.35)"),
        ("vy", "row['vy']", "row['vy'] + 1e-4 * (0.25 < row['t'] < 0.35)"),
        ("sum", "-2**63 if row['t'] else 2**64", "-2**63 + 1 if row['t'] else 2**64"),
    ],
)
def test_any_value_in_a_row_is_compared(baselines, key, before, after):
    store, statuses = baselines
    store(old := adding(f"{{'{key}': {before}}}"))
    new = adding(f"{{'{key}': {after}}}")
    assert statuses(old) == ["identical"] * 2
    assert statuses(new) == statuses(new, atol=1e-9) == ["drifted"] * 2
    assert lander.verify("r", engine=new, ignore=key).passed


def test_undeclared_keys_are_stored_as_they_were_printed(cli):
    keys = (
        "{'hud': {'on': True, 'say': '=1+1'}, 'frame': 7, 'crc': 2**64 - 1, 'n': row['t'] or None}"
    )
    lander.run(level(), engine=adding(keys)).save("f.parquet")
    first = lander.load("f.parquet").table.to_pylist()[0]
    expected = {"hud.on": 1, "hud.say": "=1+1", "engine.frame": 7, "crc": 2**64 - 1, "n": None}
    assert {key: first[key] for key in expected} == expected and first["frame"] == 0
    for line in (
        "show f.parquet --frame 1",
        "plot f.parquet -o f.svg",
        "render f.parquet -o f.png --at 1",
        "export f.parquet -o f.csv",
        "coverage f.parquet",
    ):
        assert cli(*line.split()).status == 0
    assert ",'=1+1," in Path("f.csv").read_text()


@pytest.mark.parametrize(
    "change",
    [
        "columns['shield'] = ''; edit = lambda row: row | {'shield': 1}",
        "edit = lambda row: row | ({'event': 'boom'} if 0.25 < row['t'] < 0.35 else {})",
        "controls['throttle'] = [0, 2]",
        "old = say; say = lambda row: old(row | ({'v': 2} if 'protocol' in row else {}))",
    ],
)
def test_a_sweep_sees_what_a_flight_does(baselines, change):
    store, statuses = baselines
    store(game())
    assert statuses(game(change), atol=1e-9) == ["drifted"] * 2
    assert statuses(game("GRAVITY += 1e-12"), atol=1e-9) == ["close"] * 2


def test_an_integer_among_floats_is_exact_too():
    old, new = (adding(f"{{'score': {n} if row['t'] else 0.5}}") for n in (2**53 + 1, 2**53))
    assert lander.verify(lander.run(level(), engine=old), engine=new).results[0].status == "drifted"


def test_a_seed_that_javascript_would_round_is_refused_and_a_parameter_is_exact():
    with pytest.raises(lander.LanderError, match="JavaScript would round it"):
        lander.run(level(), engine=game(), seed=2**53 + 1)
    lander.run(level(f"params.id = {2**53 + 1}"), engine=game(), seed=1 - 2**53)
    assert f'"id": {2**53 + 1}' in Path("mission.json").read_text()


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    "ending",
    [
        "import atexit; atexit.register(os._exit, 1)",
        "def say(row): print(json.dumps(row), flush=True); 'outcome' in row and os._exit(9)",
    ],
    ids=["at the end", "after a flight"],
)
def test_an_engine_that_ends_badly_is_an_error_and_stores_nothing(cli, ending, jobs):
    level(name="r/a.toml"), level(name="r/b.toml")
    bad = "--engine", game(ending), "--jobs", jobs
    assert cli("accept", "r", *bad).status == 2
    assert cli("sweep", "r/a.toml", "-n", 1, "-o", "s.parquet", *bad).status == 2
    assert cli("run", "r/a.toml", "-o", "r/a.parquet", *bad[:2]).status == 2
    assert not list(Path("r").glob("*.parquet"))
    lander.accept("r", engine=game())
    assert "exited with status" in (result := cli("verify", "r", *bad)).err and result.status == 2


def test_blank_lines_do_not_outlast_the_timeout():
    flood = game("def edit(row):\n while row['t']: print('\\n' * 65536)\n return row")
    started = time.monotonic()
    with pytest.raises(lander.LanderError, match=r"within 0\.3 s"):
        lander.run(level(), engine=flood, engine_timeout=0.3)
    assert time.monotonic() - started < 20


def test_a_limit_that_the_user_wrote_is_a_rule(cli):
    engine = game()  # it touches down at 4 m/s, and calls that a landing
    assert lander.run(level(), engine=engine).passed
    for written, passed in {
        "limits.max_vertical_speed = 2": False,  # even though that is the default
        "limits.max_vertical_speed = 5": True,
        "limits.max_tilt = 5": None,  # it has no angle
        "limits = { max_vertical_speed = 2, enforced = [] }": True,
    }.items():
        flight = lander.run(level(written), engine=engine)
        assert (flight.outcome, flight.passed) == ("LANDED", passed)
        assert lander.sweep("r/m.toml", 1, engine=engine, min_success=1).passed is bool(passed)
    lander.accept(level("limits.max_vertical_speed = 5"), engine=engine)
    (result,) = lander.verify("r", engine=engine, overrides="limits.max_vertical_speed=3").results
    assert result.status == "flipped"
    loaded = lander.load_mission({"limits.max_vertical_speed": 3, "sim.rate": 10})
    assert lander.run(loaded, engine=engine).passed is False


def test_a_rovers_limits_are_rules_too():
    finishes = game(
        "edit = lambda row: row | ({'outcome': 'FINISHED'} if 'outcome' in row else {})"
    )
    for limit, passed in ("max_time = 9", True), ("max_time = 0.5", False), ("max_slip = 1", None):
        assert (
            lander.run(level(f'kind = "rover"\nlimits.{limit}'), engine=finishes).passed is passed
        )


def test_accept_stores_nothing_on_which_the_engine_disagrees_with_itself(baselines):
    baselines[0](game()), level(name="r/new.toml")
    before = {path: path.read_bytes() for path in Path("r").iterdir()}
    report = lander.accept("r", engine=game("GRAVITY += os.getpid() * 1e-9"), allow_flips=True)
    assert [result.action for result in report.results] == ["left"] * 3
    assert {path: path.read_bytes() for path in Path("r").iterdir()} == before
    assert len(set(pids())) > 3


def test_a_command_from_the_environment_is_never_repeated(cli, monkeypatch):
    lander.accept(level(), engine=game())
    files = "--junit", "j.xml", "--markdown", "m.md", "--html", "h.html"
    said = []
    echo = "old = say; say = lambda row: old(row | {'argv': sys.argv})"
    for change in echo, "sys.exit(f'cannot use {sys.argv[2]}')", "print(sys.argv)", "GRAVITY = 2.1":
        monkeypatch.setenv("LANDER_ENGINE", f"{game(change)} --key=CANARY123")
        results = (
            cli("verify", "r", *files),
            cli("verify", "r", "--json"),
            cli("sweep", "r/m.toml", "-n", 1, "--json"),
        )
        assert results[0].status and not any(
            "CANARY" in Path(f).read_text("utf-8") for f in files[1::2]
        )
        said += [text for result in results for text in (result.out, result.err)]
    assert "CANARY" not in "".join(said)
    assert "If the change is intended: lander accept r\n" in said[-6]


@pytest.mark.skipif(not Path("/bin/sh").exists(), reason="it splits as a POSIX shell does")
def test_a_suggested_command_works_as_printed(cli):
    lander.accept(level(), engine=game())
    options = "--engine", game("GRAVITY = 2.1"), "--ignore", "score", "--engine-timeout", 9
    line = cli("verify", "r", *options).out.partition("intended: lander ")[2].splitlines()[0]
    assert cli(*shlex.split(line)).status == cli("verify", "r", *options).status == 0
    write("case-0.parquet", "mine")
    (case,) = cli("sweep", "r/m.toml", "-n", 1, "--worst", 1, *options[:2], "--json").json["worst"]
    assert cli(*shlex.split(case["command"])[1:]).status == 0
    assert Path("case-0.parquet").read_text() == "mine"


def test_timed_controls_on_an_engine_with_another_clock_are_refused():
    slow = adding("{'t': 2 * row['t']}")
    with (
        pytest.warns(lander.LanderWarning),
        pytest.raises(lander.LanderError, match="rate = 5"),
    ):
        lander.run(level("script = [{ at = 1, throttle = 0.1 }]"), engine=slow)
    with pytest.warns(lander.LanderWarning, match="sim.max_time keeps the wrong time"):
        flight = lander.run(level('script = [{ when = "t >= 1", throttle = 0.1 }]'), engine=slow)
    assert flight.arrays["t"][flight.arrays["throttle"].argmax()] == 1
