"""Known loggers' files, written here in their formats, import with no options."""

import struct
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli import LanderError
from lander_cli.tables import autopilot_logs
from tests.support import write
from tests.telemetry.logs import imported, notes, table

# Up to 20 m by 6 s, and down at 1.25 m/s to land at 24 s, on ground that lies 2.5 m lower.
T = np.arange(300) / 10
UP = np.interp(T, [2, 6, 24], [0, 20, -2.5]).round(6)
SINK = np.select([T < 2, T < 6, T < 24], [0, -5, 1.25], 0.0)
DOWN = (T < 2) | (T >= 25.5)
FOOT, MPH = 0.3048, 0.44704


def rows(line, *columns):
    return "".join(line.format(*row) + "\n" for row in zip(*columns, strict=True))


def ulog():
    def message(kind, body):
        return struct.pack("<HB", len(body), ord(kind)) + body

    half = np.radians(5) / 2
    topics = {
        "vehicle_local_position": (
            "float x;float y;float z;float vx;float vy;float vz;bool xy_valid;bool z_valid;",
            "6f2?",
            [
                (0.3 * t, 0.4 * t, -h, 0.3, 0.4, v, 1, 1)
                for t, h, v in zip(T, UP, SINK, strict=True)
            ],
        ),
        "vehicle_attitude": ("float[4] q;", "4f", [(np.cos(half), 0, -np.sin(half), 0)] * len(T)),
        "vehicle_land_detected": ("bool landed;", "?", [(down,) for down in DOWN]),
    }
    data = b"ULog\x01\x12\x35\x01" + bytes(8)
    for name, (fields, _, _) in topics.items():
        data += message("F", f"{name}:uint64_t timestamp;{fields}".encode())
    for number, (name, (_, layout, samples)) in enumerate(topics.items()):
        data += message("A", struct.pack("<BH", 0, number) + name.encode())
        for row, values in enumerate(samples):
            data += message("D", struct.pack(f"<HQ{layout}", number, 10**5 * (row + 70), *values))
    return data


def dataflash():
    def declare(number, size, *texts):
        return b"\xa3\x95\x80" + struct.pack("<BB4s16s64s", number, size, *map(str.encode, texts))

    data = declare(128, 89, "FMT", "BBnNZ", "Type,Length,Name,Format,Columns")
    data += declare(1, 48, "XKF1", "QBfffffffff", "TimeUS,C,Roll,Pitch,Yaw,VN,VE,VD,PN,PE,PD")
    data += declare(2, 12, "EV", "QB", "TimeUS,Id")
    for row, (t, up, sink) in enumerate(zip(T, UP, SINK, strict=True)):
        time = 10**5 * (row + 70)
        if DOWN[row] != DOWN[row - 1]:
            data += b"\xa3\x95\x02" + struct.pack("<QB", time, 18 if DOWN[row] else 28)
        for core in (0, 1):
            values = 0, -5, 53, 0.3, 0.4, sink, 0.3 * t, 0.4 * t, 40 * core - up
            data += b"\xa3\x95\x01" + struct.pack("<QB9f", time, core, *values)
    return data


STAMPS = [f"2030-06-01T09:30:{t:06.3f}Z" for t in T]
TRACK = STAMPS, UP + 310, SINK
TEXTS = {
    "PX4": "timestamp,x,y,z,vx,vy,vz,xy_valid,z_valid\n"
    + rows("{:.0f},0,0,{},0.3,0.4,{},1,1", T * 1e6 + 7e6, -UP, SINK),
    "FlySight 1": "time,lat,lon,hMSL,velN,velE,velD,hAcc\n,(deg),(deg),(m),(m/s),(m/s),(m/s),(m)\n"
    + rows("{},47.1,8.2,{},0.3,0.4,{},2", *TRACK),
    "FlySight 2": "$FLYS,1\n$VAR,FIRMWARE_VER,v1\n"
    "$COL,GNSS,time,lat,lon,hMSL,velN,velE,velD,numSV\n"
    "$UNIT,GNSS,,deg,deg,m,m/s,m/s,m/s,\n$DATA\n"
    + rows("$GNSS,{},47.1,8.2,{},0.3,0.4,{},9", *TRACK),
    "AltOS": "#version,serial,flight,time,state,state_name,altitude,height,speed,tilt,altitude\n"
    + rows(
        "6, 11, 2, {}, 7, {}, {}, {}, 0, 80, 99", T, np.where(T > 27, "landed", "main"), UP + 90, UP
    ),
    "PerfectFlite": "PerfectFlite SLCF\nApogee: 66' AGL\n\n"
    "Data: (Time, Altitude, Velocity, Temperature (F), Voltage)\n"
    + rows("{}, {}, {}, 61.0, 9.1", T, UP / FOOT, -SINK / FOOT),
    "Airdata": "time(millisecond),datetime(utc),height_above_takeoff(feet),height_sonar(feet),"
    "altitude(feet), xSpeed(mph), ySpeed(mph), zSpeed(mph)\n"
    + rows(
        f"{{:.0f}},2030-06-01 09:30:00,{{}},{{}},{{}},{0.3 / MPH},{0.4 / MPH},{{}}",
        *(T * 1000, UP / FOOT, np.minimum(UP + 2.6, 8) / FOOT, UP / FOOT + 700, SINK / MPH),
    ),
}


@pytest.mark.parametrize("logger", TEXTS)
def test_a_known_table_needs_no_options(logger):
    flight = lander.import_flight(write("log.csv", TEXTS[logger]))
    assert f"read as a log of {logger.split()[0]}" in notes(flight)
    assert (flight.duration, flight.touchdown["vy"]) == (approx(24, abs=0.01), approx(-1.25))
    level = None if logger in ("AltOS", "PerfectFlite") else approx(0.5)
    assert (flight.outcome, flight.touchdown["vx"]) == ("LANDED", level)


BINARY = pytest.mark.parametrize(("data", "library"), [(ulog, "pyulog"), (dataflash, "pymavlink")])


@BINARY
def test_an_autopilots_binary_log_needs_no_options(data, library, capfd):
    pytest.importorskip(library)
    flight = lander.import_flight(write("log.dat", data()))
    touchdown = [flight.touchdown[name] for name in ("t", "vx", "vy", "angle")]
    assert (flight.passed, touchdown) == (True, approx([24, 0.5, -1.25, 5]))
    assert capfd.readouterr() == ("", "")


@BINARY
def test_a_binary_log_that_is_cut_anywhere_is_a_flight_or_a_clear_error(data, library):
    pytest.importorskip(library)
    whole = data()
    assert lander.import_flight(write("log.dat", whole[: len(whole) // 4 + 3])).outcome == "STOPPED"
    for cut in (8, 20, 150):
        with pytest.raises(LanderError, match=r"is damaged|no estimate of the position"):
            lander.import_flight(write("log.dat", whole[:cut]))


@BINARY
def test_without_the_extra_the_error_names_it(data, library, monkeypatch):
    monkeypatch.setattr(autopilot_logs, "find_spec", lambda name: name != library or None)
    with pytest.raises(LanderError, match=r'extra `logs`.*pip install "\.\[logs\]"'):
        lander.import_flight(write("log.dat", data()))


def test_format_names_a_logger_that_cannot_be_recognised():
    path = table(Time=T, Altitude=UP / FOOT)
    assert lander.import_flight(path, format="perfectflite").touchdown["vy"] == approx(-1.25)


def test_an_autopilot_that_never_took_off_has_no_touchdown():
    path = table(timestamp=T * 1e6, z=np.cos(T) / -9, xy_valid=T * 0, z_valid=T * 0, landed=T >= 0)
    assert lander.import_flight(path).outcome == "STOPPED"


@pytest.fixture(scope="module")
def episodes():
    """Gymnasium's own episodes, by its heuristic pilot with ever more random actions."""
    pytest.importorskip("Box2D")
    from gymnasium.envs.box2d.lunar_lander import LunarLander, heuristic

    env, random, found = LunarLander(), np.random.default_rng(0), []
    for seed in range(40):
        state, steps, over = env.reset(seed=seed)[0], [], False
        while not over and len(steps) < 1000:
            action = random.integers(4) if random.random() < seed / 50 else heuristic(env, state)
            state, reward, over, _, _ = env.step(action)
            steps.append([*state, action, reward])
        ending = "CRASHED" if env.game_over else "OUT_OF_BOUNDS" if over else "TIMEOUT"
        found.append((np.array(steps), ending if env.lander.awake else "LANDED"))
    return found


NAMES = [
    "x",
    "y",
    "vx",
    "vy",
    "angle",
    "angular_velocity",
    "left_leg",
    "right_leg",
    "action",
    "reward",
]


def test_gymnasiums_episodes_keep_its_verdicts_actions_and_rewards(episodes):
    path = table(**dict(zip(NAMES, np.vstack([steps for steps, _ in episodes]).T, strict=True)))
    flights = lander.import_episodes(path)
    assert [flight.outcome for flight in flights] == [ending for _, ending in episodes]
    assert {"LANDED", "CRASHED"} <= {flight.outcome for flight in flights}
    for flight, (steps, _) in zip(flights, episodes, strict=True):
        assert flight.arrays["action"].tolist() == steps[:, 8].tolist()
        assert flight.arrays["reward"].sum() == approx(steps[:, 9].sum())
        assert flight.arrays["y"] == approx(steps[:, 1] * 20 / 3)


def test_observations_alone_give_the_same_verdicts(episodes):
    for steps, ending in episodes:
        np.save("episode.npy", steps[:, :8])
        assert imported(Path("episode.npy"))[0].outcome == ending


def test_only_limits_that_were_changed_apply_to_gymnasiums_landing(episodes, cli):
    steps = next(steps for steps, ending in episodes if ending == "LANDED")
    flight = lander.import_flight(table(**dict(zip(NAMES, steps.T, strict=True))))
    contact = int(steps[:, 6:8].any(axis=1).argmax())
    assert flight.touchdown["vy"] == approx(7.5 * steps[contact - 1 : contact + 1, 3].min())
    flight.save("f.parquet")
    for command in ("check", "show", "plot -o a.svg", "render -o b.png --size 160x90"):
        assert cli(*command.split(), "f.parquet").status == 0
    assert cli("check", "f.parquet", "--set", "limits.max_vertical_speed=0.001").status == 1


def test_ardupilots_word_on_a_landing_counts_though_no_estimate_follows_it():
    data = dataflash()
    Path("off.bin").write_bytes(data[: data.rindex(b"\xa3\x95\x02") + 12])
    assert "since the log says that it is down" in notes(lander.import_flight("off.bin"))


def test_a_damaged_ardupilot_log_is_read_quietly(capfd):
    Path("cut.bin").write_bytes(dataflash()[:-7] + bytes(600))
    assert lander.import_flight("cut.bin").outcome == "LANDED"
    assert capfd.readouterr() == ("", "")
