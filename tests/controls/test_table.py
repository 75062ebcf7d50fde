import re
import shlex
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import lander_cli as lander
from lander_cli import LanderError, LanderWarning
from tests.support import fly, mission, write

SHORT = {"sim__rate": 10, "sim__max_time": 0.5}


def flown(content, column="throttle", name="inputs.csv", **keys):
    flight = lander.run(mission(**SHORT | keys, inputs=str(write(name, content))))
    return flight.arrays[column].tolist()


def test_controls_start_at_zero_and_hold_over_empty_cells_and_after_the_last_row():
    content = "t,throttle,turn\n0.1,0.5,\n0.2,,-1\n0.3,1,\n"
    assert flown(content) == [0, 0.5, 0.5, 1, 1, 1]
    assert flown(content, "turn") == [0, 0, -1, -1, -1, -1]


def test_rows_on_one_frame_apply_in_order():
    assert flown("t,throttle\n0.1,1\n0.1,0.2\n0.14,0.3\n0.15,0.4\n") == [0, 0.3, 0.4, 0.4, 0.4, 0.4]


def test_every_time_at_50_hz_lands_on_its_own_frame():
    content = "t,throttle\n" + "".join(f"{k / 50:.2f},{k % 2 / 10}\n" for k in range(3000))
    throttles = flown(content, sim__rate=50, sim__max_time=60, start__y=9000)
    assert throttles[:3000] == [k % 2 / 10 for k in range(3000)]


def test_t_wins_over_frame_and_frames_are_the_missions_unless_a_rate_is_given():
    assert flown("frame,t,throttle\n1,0.3,1\n").index(1) == 3
    assert flown("frame,t,throttle\n1,0.3,1\n", table__map={"frame": 1}).index(1) == 1
    assert flown("frame,throttle\n2,1\n").index(1) == 2
    assert flown("frame,throttle\n2,1\n", table__rate=5).index(1) == 4


def test_attitude_turns_until_a_later_turn_cancels_it():
    # 6° a frame at full turn: two frames and a half reach 15°.
    turns = flown("t,attitude,turn\n0,15,\n0.4,,-1\n", "turn")
    assert turns == pytest.approx([1, 1, 0.5, 0, -1, -1])


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_an_export_flies_again_to_the_same_hash_with_no_warning(suffix):
    flight = lander.run("apollo11")
    lander.export(flight, f"flight.{suffix}")
    assert lander.run("apollo11", inputs=f"flight.{suffix}").hash == flight.hash


def test_a_flight_that_lost_its_metadata_is_a_plain_table():
    flight = lander.run("apollo11")
    pq.write_table(flight.table, "plain.parquet")
    assert lander.run("apollo11", inputs="plain.parquet").hash == flight.hash


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-20],
        lambda data: b"X" + data[1:],
        lambda data: data[:200] + bytes([data[200] ^ 1]) + data[201:],
        lambda data: data.replace(b"\x06lander", b"\x06lancer"),
        lambda data: data.replace(b"format_version", b"format_versiom"),
    ],
)
def test_a_damaged_flight_is_never_read_as_a_table(damage):
    lander.run("apollo11").save("whole.parquet")
    path = write("damaged.parquet", damage(Path("whole.parquet").read_bytes()))
    with pytest.raises(LanderError, match=r"damaged|not a flight"):
        lander.run("apollo11", inputs=path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("t,throttle\n0,0\n2,1\n1,0\n", "line 4: time goes back from 2 to 1"),
        ("t,throttle\n0,40\n", "line 2: throttle is 40, but runs from 0 to 1"),
        ("t,throttle\n0,1.0000001\n", "throttle is 1.0000001"),
        ("t,turn\n0,0\n1,-1.5\n", "line 3: turn is -1.5"),
        ("t,throttle\n0,NaN\n", "not a finite number"),
        ("t,throttle\n0,-\n", "not a number"),
        ("t,turn,throtle\n0,0,1\n", "line 1: unknown column 'throtle'. Did you mean throttle"),
        ("t,power\n0,1\n", "no column for any control"),
        ("throttle\n1\n", "no column for the time"),
        ("t,throttle\n0,1\n,0\n", "line 3: has no time"),
        ("t,throttle\n-1,1\n", "line 2: the time -1 is before the start"),
        ("frame,throttle\n0.5,1\n", "not a whole number"),
        ("t,turn,attitude\n0,1,\n1,1,5\n", "line 3: sets both attitude and turn"),
    ],
)
def test_refusals(content, message):
    with pytest.raises(LanderError, match=message):
        flown(content)


@pytest.mark.parametrize(
    "content",
    [
        "t,throttle\n0,0\n1.5,40\n",
        "t,throtle\n0,0\n1.5,0.4\n",
        "t,throttle\n0,0\n1.5,0.4\n0,1\n",
        "t,throttle\n0,0\n1.5,0.4\nTotal,0.4\n",
        "t,throttle,Throttle\n0,0,1\n1.5,0.4,1\n",
        "timestamp,throttle\n0,0\n1.5,0.4\n",
        "frame,throttle\n0,0\n1.5,0.4\n",
        'ms,throttle\n0,0\n"1,500",40%\n',
        "t,throttle,type,key\n0,0,keyup,w\n1.5,0.4,keyup,w\n",
    ],
)
def test_the_first_option_that_a_refusal_names_settles_it(cli, content):
    command = ["run", "apollo11", "-o", "out.parquet", "--json", "--inputs"]
    clean = cli(*command, write("clean.csv", "t,throttle\n1.5,0.4\n"))
    refused = cli(*command, write("inputs.csv", content))
    assert refused.status == 2
    option = re.search(r'--set ("[^"]+"|\S+?)(?=[.,;]?(\s|$))', refused.err.replace("=. ", "=.. "))
    assert cli(*command, "inputs.csv", *shlex.split(option[0])).json["hash"] == clean.json["hash"]


def test_a_table_without_a_header_in_other_units():
    table = {"map": {"t": 1, "throttle": 3}, "scale": {"t": 0.001, "throttle": 0.01}}
    table["offset"] = {"t": -5}
    assert flown("5100,7,35\n5300,7,100\n", table=table) == [0, 0.35, 0.35, 1, 1, 1]


def test_a_near_miss_can_be_declared_another_column():
    with pytest.warns(LanderWarning, match="ignoring the columns 'burn'"):
        assert flown("t,throttle,burn\n0,1,5\n", table__map={"turn": "none"})[0] == 1


def test_inputs_that_start_after_the_end_are_a_warning_that_names_the_option():
    with pytest.warns(LanderWarning, match=r"line 3: the inputs start after.*table.scale.t=0.001"):
        assert flown("t,throttle\n0,0\n500,1\n") == [0] * 6


def test_table_keys_that_cannot_take_effect_are_refused():
    lander.run("apollo11").save("flight.parquet")
    table = write("inputs.csv", "t,throttle\n0,1\n")
    for inputs, key in [
        (None, "table.scale.t"),
        ("flight.parquet", "table.scale.t"),
        (table, "table.scale.turn"),
        (table, "keys.KeyX.throttle"),
    ]:
        with pytest.raises(LanderError, match="cannot take effect"):
            lander.run("apollo11", inputs=inputs, overrides={key: 1})


def test_a_table_written_beside_inputs_goes_with_them():
    write("ms.csv", "t,throttle\n500,0.1\n")
    path = write("own.toml", 'inputs = "ms.csv"\ntable.scale.t = 0.001\nsim.max_time = 1\n')
    flight, other = lander.run(path), write("s.csv", "t,throttle\n0.5,0.1\n")
    assert flight.arrays["throttle"].tolist().index(0.1) == 30
    assert lander.run(path, inputs=other).hash == flight.hash
    assert lander.replay(flight, inputs=other).hash == flight.hash
    flight.save("own.parquet")
    assert lander.load("own.parquet").mission.table.scale == {"t": 0.001}


def test_sort_orders_a_traced_table_by_time():
    path = str(write("traced.csv", "t,throttle\n0,0.3\n0.3,0.5\n0.2,0.4\n0.3,0.6\n"))
    keys = {"inputs": path, "sim__rate": 10, "sim__max_time": 0.4}
    with pytest.raises(lander.LanderError, match=r"line 4: time goes back.*--set table\.sort=true"):
        fly(**keys)
    assert fly(**keys, table__sort=True).arrays["throttle"][:4].tolist() == [0.3, 0.3, 0.4, 0.6]
