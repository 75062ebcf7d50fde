import re
import shutil
import subprocess
from math import cos, radians, sin, sqrt
from pathlib import Path

import numpy as np
import pytest

import lander_cli as lander
from lander_cli import LanderWarning
from tests.support import mission, write
from tests.telemetry.logs import imported

UNEVEN = [0, 0.5, 2, 3, 4.25, 5, 7]


def table(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return write("log.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))


def column(flight, name):
    return flight.table[name].to_pylist()


def verdicts(flight):
    return {check.name: check.passed for check in flight.checks}


def test_speeds_are_derived_from_positions_at_uneven_steps():
    path = table(t=UNEVEN, x=[3 * t for t in UNEVEN], altitude=[90 - t * t for t in UNEVEN])
    flight = lander.import_flight(path)
    assert column(flight, "vy") == pytest.approx([-2 * t for t in UNEVEN])
    assert column(flight, "vx") == pytest.approx([3] * 7)
    assert column(flight, "y") == [91.5 - t * t for t in UNEVEN]
    assert set(flight.origin.derived) == {"vx", "vy", "y"}
    assert "vy derived from altitude" in flight.origin.notes
    assert (flight.outcome, column(flight, "fuel")) == ("STOPPED", [None] * 7)


@pytest.mark.parametrize(
    ("options", "height"), [({"offset": {"altitude": 60}}, 60), ({"touchdown_at": 7}, 49)]
)
def test_positions_are_derived_from_speeds(options, height):
    path = table(t=UNEVEN, vx=[1 + t for t in UNEVEN], vy=[-2 * t for t in UNEVEN])
    flight = lander.import_flight(path, **options)
    assert column(flight, "x") == pytest.approx([t + t * t / 2 for t in UNEVEN])
    assert column(flight, "altitude") == pytest.approx([height - t * t for t in UNEVEN])
    assert set(flight.origin.derived) == {"x", "altitude", "y"}


def test_with_a_mission_positions_count_from_its_start_and_altitude_from_its_ground():
    slope = mission([[-100, -10], [100, 10]], start__y=50)
    flight = lander.import_flight(table(t=[0, 1, 2], vx=[10] * 3, vy=[-1] * 3), mission=slope)
    assert (column(flight, "x"), column(flight, "y")) == ([0, 10, 20], [50, 49, 48])
    # The right foot, 2 m out and 1.5 m down, is the nearer to the ground.
    assert column(flight, "altitude") == pytest.approx([48.3, 46.3, 44.3])


def test_the_last_row_is_the_instant_at_which_altitude_passes_zero():
    path = table(t=[10, 11, 12, 13], altitude=[5, 1, -3, 0], x=[0, 4, 8, 8], angle=[0, 359, 3, 0])
    flight = lander.import_flight(path)
    assert column(flight, "t") == [0, 1, 1.25]
    assert column(flight, "state") == ["READY", "FLYING", "CRASHED"]
    assert column(flight, "angle") == [0, -1, 0]
    assert [flight.touchdown[name] for name in ("x", "vx", "vy")] == [5, 4, -4]
    assert "1 row after the touchdown left out" in flight.origin.notes


def test_standing_before_lift_off_is_no_touchdown():
    flight, _ = imported(table(t=range(6), altitude=[0, 0, 1, 2, 1, 0]))
    assert column(flight, "state") == ["READY"] * 2 + ["FLYING"] * 3 + [flight.outcome]


@pytest.mark.parametrize("speeds", [{}, {"vy": [-20, -20, -20, 0]}])
def test_a_crash_that_the_game_logs_as_a_dead_stop_is_still_a_crash(speeds):
    path = table(t=[0, 0.1, 0.2, 0.3], altitude=[4.1, 2.1, 0.1, 0], **speeds)
    flight = lander.import_flight(path)
    assert (flight.outcome, flight.touchdown["vy"]) == ("CRASHED", pytest.approx(-20))


def test_braking_to_rest_at_the_ground_is_a_landing():
    flight, _ = imported(table(t=range(4), altitude=[18, 8, 2, 0], vy=[-12, -8, -4, 0]))
    assert (flight.outcome, flight.touchdown["vy"]) == ("LANDED", 0)


def test_a_limit_with_no_data_is_not_judged(cli):
    strict = mission(limits__require_pad=True, limits__max_slope=5, limits__min_fuel=1)
    flight = lander.import_flight(table(t=range(3), altitude=[2, 1, 0]), mission=strict)
    assert verdicts(flight) == dict.fromkeys(verdicts(flight)) | {"max_vertical_speed": True}
    assert (len(flight.checks), flight.passed, flight.touchdown["x"]) == (6, None, None)
    flight.save("log.parquet")
    result = cli("check", "log.parquet", "--json")
    assert (result.status, result.json["results"][0]["passed"]) == (1, None)


def test_the_slope_is_judged_even_if_the_logged_pose_hovers():
    hill = mission([[-100, -100 / sqrt(3)], [100, 100 / sqrt(3)]], limits__max_slope=12)
    path = table(t=[0, 1], x=[0, 0], y=[6, 5], altitude=[1, 0])
    slope = lander.import_flight(path, mission=hill).checks[-1]
    assert (slope.name, slope.value, slope.passed) == ("max_slope", pytest.approx(30), False)


REGISTERS = (
    "secs;noun;r1;r2;r3\r\n997;64;33B19;-01B43;+00430\r\n990;64;33B19;-00118;+00430\r\n"
    "1001;60;+00030;-01000;+00410\r\n1003;60;+00030;-01000;+00210\r\n"
    "1005;60;+00020;-00040;+00012\r\n1007;60;+00010;-00020;+00010\r\n1009;43;-;oops;-\r\n"
)


def test_a_window_of_a_register_file_becomes_a_flight_that_every_command_takes(cli):
    options = (
        "--map vx=r1 --map vy=4 --map altitude=R3 --scale vx=0.03048 --scale vy=0.3048/10 "
        "--scale altitude=0.3048 --start 1001 --touchdown-at 16:45.9 -o eagle.parquet"
    )
    result = cli("import", write("registers.csv", REGISTERS), *options.split())
    assert (result.status, result.err) == (0, "")
    assert "x derived from vx" in result.out and "is set to 0" in result.out
    assert re.search("not judged +max_tilt", result.out)
    flight = lander.load("eagle.parquet")
    assert column(flight, "t") == [0, 2, 4, 4.9]
    assert column(flight, "altitude") == [124.968, 64.008, 3.6576, 0]
    assert flight.touchdown["vy"] == pytest.approx(-3.1 * 0.3048)
    assert (flight.origin.source, flight.origin.name) == ("import", "registers.csv")
    assert flight.origin.mission is None
    for command in ("show", "diff eagle.parquet", "plot -o a.svg", "render -o b.png --size 160x90"):
        assert cli(*command.split(), "eagle.parquet").status == 0
    assert cli("check", "eagle.parquet", "--set", "limits.max_vertical_speed=0.5").status == 1
    assert cli("verify", "eagle.parquet").status == 2
    assert "without controls" in cli("run", "apollo11", "--inputs", "eagle.parquet").err


@pytest.mark.parametrize(
    ("header", "times", "start", "end", "options"),
    [
        ("Time (ms)", [0, 500, 1500, 2000], 500, "1500", {}),
        ("t", [1, 1.25, 1.75, 2], 1.25, 1.75, {"scale": {"t": 2}, "offset": {"t": 9}}),
        ("t", ["0:59", "0:59.5", "1:00.5", "1:01"], "0:59.5", 60.5, {}),
        ("frame", [0, 30, 90, 120], 30, 90, {"rate": 60}),
        ("n", [7, 7, 7, 7], 1, 2, {"rate": 1}),
        (
            "t",
            [f"1969-07-20T20:17:4{second}Z" for second in range(4)],
            "1969-07-20T20:17:41Z",
            "1969-07-20T21:17:42+01:00",
            {},
        ),
    ],
)
def test_start_and_end_are_in_the_tables_own_time(header, times, start, end, options):
    path = table(**{header: times}, altitude=[9, 8, 7, 6])
    flight = lander.import_flight(path, start=start, end=end, **options)
    assert (column(flight, "t"), column(flight, "altitude")) == ([0, 1], [8, 7])


def test_a_touchdown_just_after_the_last_row_keeps_its_speeds():
    path = table(t=[0, 2], altitude=[3, 1], x=[0, 1])
    touchdown = lander.import_flight(path, touchdown_at=3).touchdown
    assert [touchdown[name] for name in ("t", "x", "vy")] == [3, 1.5, -1]


def test_sorting_keeps_the_last_known_value_at_each_time():
    path = table(t=[0, 2, 1, 2], altitude=[9, 5, 8, 7], fuel=[3, 1, 2, ""])
    flight = lander.import_flight(path, sort=True)
    assert (column(flight, "altitude"), column(flight, "fuel")) == ([9, 8, 7], [3, 2, 1])
    assert any("1 row gave way" in note for note in flight.origin.notes)


def test_gaps_in_a_position_are_bridged_and_others_stay():
    flight = lander.import_flight(table(t=[0, 1, 4], altitude=[9, "-", 5], fuel=[3, "n/a", 1]))
    assert (column(flight, "altitude"), column(flight, "fuel")) == ([9, 8, 5], [3, None, 1])
    assert "1 gap in altitude bridged by straight lines" in flight.origin.notes


def test_a_lone_y_is_the_height_of_the_feet():
    flight = lander.import_flight(table(t=[0, 1], y=[1, 0]))
    assert column(flight, "y") == column(flight, "altitude") == [1, 0]
    assert (flight.outcome, flight.mission.ground_height(0)) == ("LANDED", -1.5)


def test_y_and_altitude_together_give_the_ground():
    path = table(t=range(3), x=[0, 100, 200], y=[61.5, 51.5, 31.5], altitude=[50, 30, 0])
    ground = lander.import_flight(path).mission.ground_height
    assert [ground(x) for x in (0, 100, 200)] == pytest.approx([10, 20, 30], abs=0.4)


def test_speeds_that_belie_the_units_in_the_headers_are_a_question():
    path = table(**{"t": [0, 1, 2], "altitude (m)": [9, 5.952, 2.904], "vy (m/s)": [-10] * 3})
    with pytest.raises(lander.LanderError, match=r"0.305 times as fast as 'vy.*wrong unit"):
        lander.import_flight(path)
    with pytest.warns(LanderWarning, match="changes 0.61 times as fast as 'vy"):
        lander.import_flight(path, scale={"altitude": 2})


def test_another_programs_states_are_not_ours():
    flight = lander.import_flight(table(t=[0, 1], altitude=[5, 4], state=["idle", "hover"]))
    assert column(flight, "state") == ["READY", "FLYING"]
    assert "'state' holds no state" in flight.origin.notes


@pytest.mark.parametrize("name", ["apollo11", "hop", "mars"])
def test_an_export_comes_back_as_the_same_flight(name):
    flown = lander.run(name)
    lander.export(flown, "flown.csv")
    imported = lander.import_flight("flown.csv", mission=name)
    assert (imported.hash, imported.verdict) == (flown.hash, flown.verdict)
    assert (imported.origin.mission, imported.origin.derived) == (name, ())
    lander.import_flight("flown.csv").save("alone.parquet")
    assert lander.load("alone.parquet").touchdown["vy"] == flown.touchdown["vy"]


def test_the_same_table_gives_the_same_bytes_from_any_folder():
    text = "t,altitude\n0,1\n1,0\n"
    lander.import_flight(write("a/log.csv", text).absolute()).save("a.parquet")
    lander.import_flight(write("b/log.csv", text)).save("b.parquet")
    assert Path("a.parquet").read_bytes() == Path("b.parquet").read_bytes()


def play(gravity):
    """A game of its own: it logs each state and the controls, and then steps."""
    x, y, vx, vy, angle, rows = 0.0, 20.0, 0.0, 0.0, 0.0, []
    while not rows or rows[-1][2] > 0:
        frame = len(rows)
        throttle, turn = 0.2 * (60 <= frame < 90), 1.0 * (30 <= frame < 35)
        rows.append((frame, x, y, vx, vy, angle, throttle, turn))
        angle += turn * 60 / 60
        vx += throttle * 18 * sin(radians(angle)) / 60
        vy += (throttle * 18 * cos(radians(angle)) - gravity) / 60
        x, y = x + vx / 60, y + vy / 60
    names = ("frame", "x", "y", "vx", "vy", "angle", "throttle", "turn")
    return table(**dict(zip(names, np.array(rows).T.tolist(), strict=True)))


@pytest.mark.parametrize(("gravity", "status"), [(1.62, "close"), (1.6201, "drifted")])
def test_verify_tells_whether_a_games_physics_agrees(cli, gravity, status):
    lander.import_flight(play(gravity), mission=mission(start__y=20)).save("game.parquet")
    result = cli("verify", "game.parquet", "--atol", "1e-9", "--json")
    assert result.json["results"][0]["status"] == status


GAME_MISSION = """
[sim]
rate = 60
[physics]
gravity = 1.62
max_accel = 18
turn_rate = 60
[start]
x = 160
y = 30
[terrain]
points = [[0, 0], [400, 0]]
"""
GAME = """
const keyLog = [], stateLog = [], held = new Set();
let frame = 0;
for (const type of ["keydown", "keyup", "blur"]) {
  addEventListener(type, ({ code }) => {
    keyLog.push({ frame, type, code });
    type === "keydown" ? held.add(code) : type === "keyup" ? held.delete(code) : held.clear();
  });
}

const ship = { x: 160, y: 30, vx: 0, vy: 0, angle: 0 }, dt = 1 / 60;
function step() {  // call it 60 times a second, until it returns false
  const throttle = +held.has("Space"), turn = held.has("ArrowRight") - held.has("ArrowLeft");
  stateLog.push({ frame: frame++, ...ship, throttle, turn });
  if (ship.y <= 1.5) return false;  // the centre of a craft 3 m high

  ship.angle += turn * 60 * dt;
  const radians = (ship.angle * Math.PI) / 180;
  ship.vx += throttle * 18 * Math.sin(radians) * dt;
  ship.vy += (throttle * 18 * Math.cos(radians) - 1.62) * dt;
  ship.x += ship.vx * dt;
  ship.y += ship.vy * dt;
  return true;
}
"""


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_a_browser_games_logs_of_states_and_keys_agree_with_our_physics(cli):
    write("game.toml", GAME_MISSION)
    browser = """
        const listeners = {}, addEventListener = (type, call) => (listeners[type] = call);
        %s
        const events = {
          20: "keydown ArrowRight", 26: "keyup ArrowRight", 200: "keydown Space", 215: "blur" };
        for (let n = 0, going = true; going; n++) {
          const [type, code] = events[n]?.split(" ") ?? [];
          listeners[type]?.({ type, code });
          going = step();
        }
        require("fs").writeFileSync("keys.json", JSON.stringify(keyLog));
        require("fs").writeFileSync("states.json", JSON.stringify(stateLog));
    """
    game = write("game.cjs", browser % GAME)
    subprocess.run(["node", game], check=True, timeout=60)
    commands = [
        "import states.json --mission game.toml -o game.parquet",
        "verify game.parquet --atol 1e-9",
        "run game.toml --inputs keys.json -o keys.parquet",
        "diff game.parquet keys.parquet --atol 1e-9",
    ]
    assert [cli(*command.split()).status for command in commands] == [0] * 4
    assert column(lander.load("game.parquet"), "throttle").count(1) == 15


FALL = "t,altitude\n0,9\n1,8\n2,7\n"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("0,9\n1,8\n", "", "has no header.*--map t=1 --map altitude=2 gives"),
        ("altitude\n9\n8\n", "", "no column for the time.*--rate"),
        ("t,fuel\n0,9\n1,8\n", "", "no column for altitude, y or vy.*--map altitude="),
        ("t,vy\n0,-1\n1,-1\n", "", "no height to count from.*--offset altitude=.*--touchdown-at"),
        ("t,type,code\n0,keydown,KeyW\n", "", "is a key log.*--inputs"),
        (FALL + "0,9\n1,8\n", "", "line 5: time goes back.*--rows 2-4 gives.*--rows 5- gives"),
        (FALL + "2,6\n", "", "line 5: the time 2 comes twice.*--sort"),
        ("t,altitude\n5,9\n0,8\n6,7\n", "--start 5", "line 3: time goes back"),
        (FALL + ",6\n", "", "line 5: has no time.*--rows 2-4"),
        ("t,x,altitude\n0,,9\n1,0,8\n2,0,7\n", "", "line 2: x has no data.*--start"),
        ("t,y,altitude\n0,9,8\n1,8,7\n2,7,\n", "", "line 4: altitude has no data.*--end"),
        ("t,vy\n0,\n1,-1\n", "--offset altitude=8", "line 2: vy has no data to start from"),
        ("t,altitude,vy\n0,9,-10\n1,5.952,-10\n", "", "not metres or.*--scale vy=0.3048 gives"),
        (FALL, "--format px5", "Did you mean px4"),
        (FALL, "--format flysight", "no column that FlySight writes"),
        ("t,altitude\n0,-9\n1,-8\n", "", "below the ground.*--scale altitude=-1"),
        ("t,altitude,throttle\n0,9,0\n1,8,40\n", "", "line 3: .*--scale throttle=0.01"),
        ("t,altitude,s\n0,9,idle\n1,8,idle\n", "--map state=s", "line 2: state is 'idle'"),
        ("t,altitude\n0,1e12\n1,1e12\n", "", "from the origin.*--scale"),
        (FALL, "--start 50", "0 moments.*from 0 to 2"),
        (FALL, "--start noon", "--start: 'noon' is not a time"),
        (FALL, "--touchdown-at 9", "--touchdown-at: '9' is outside the flight"),
        (FALL, "--touchdown-at 0", "outside the flight"),
        (FALL, "--map altitud=2", "Did you mean altitude"),
        (FALL, "--map altitude", "not COLUMN=VALUE"),
        (FALL, "--map y=1 --map y=2", "names y twice"),
        (FALL, "--scale altitude=1/0", "cannot be '1/0'"),
        (FALL, "--scale vy=-1", "--scale vy=-1: cannot take effect"),
        (FALL, "--offset y=5", "--offset y cannot take effect"),
        (FALL, "--set start.y=5", "cannot take effect: without --mission"),
        (FALL, "--mission apollo11 --set pilot=auto", "cannot take effect"),
        (FALL, "-o log.csv", "also an input"),
    ],
)
def test_refusals_write_nothing(cli, content, options, message):
    result = cli("import", write("log.csv", content), "-o", "out.parquet", *options.split())
    assert result.status == 2 and re.search(message, result.err, re.S), result.err
    assert [path.name for path in Path().iterdir()] == ["log.csv"]
    assert Path("log.csv").read_text() == content


def test_dates_that_a_spreadsheet_turned_into_days_are_not_taken_for_seconds(cli):
    write("log.csv", "datetime,altitude\n45366.5,9\n45366.500125,0\n")
    assert "--scale t=86400" in cli("import", "log.csv", "-o", "f.parquet").err
    flight = lander.import_flight("log.csv", scale={"t": 86400})
    assert flight.duration == pytest.approx(10.8, abs=1e-4)
