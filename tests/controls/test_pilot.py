import pytest

import lander_cli as lander
from tests.support import fly, hold, mission, write

LAW = """
from helper_of_law import HOVER

def guide(mission):
    print("chatter")
    def step(state):
        return {"throttle": max(0, HOVER + mission.params["gain"] * (-1 - state.vy))}
    return step
"""


def answering(*answers):
    """A pilot that gives these answers in turn, and then none."""
    return lambda mission: lambda state: answers[state.frame] if state.frame < len(answers) else {}


def test_a_pilot_sees_each_row_and_the_ground():
    seen = []

    def pilot(mission):
        seen.append(
            (mission.pads, mission.ground_height(-5), {**mission.params}, mission.physics.gravity)
        )
        return lambda state: seen.append(vars(state)) or {"throttle": 0.05}

    made = mission([[-10, 2], [0, 0], [20, 0]], sim__max_time=1)
    flight = lander.run(made, pilot=pilot, overrides={"params.k": 2})
    assert seen[0] == (((0, 20),), 1, {"k": 2}, 1.62)
    assert seen[1] == flight.row(0) | {"throttle": 0}
    assert seen[2:] == [flight.row(frame) for frame in range(1, 60)]


def test_controls_hold_and_attitude_works_as_in_a_script():
    flight = lander.run(
        mission(), pilot=answering({"throttle": 0.05, "attitude": 30}, {}, {"turn": 0.1})
    )
    assert (
        flight.hash
        == fly(script=[*hold(throttle=0.05, attitude=30), {"at": 2 / 60, "turn": 0.1}]).hash
    )


def test_one_dictionary_that_gains_and_loses_names_is_read_anew_on_each_frame():
    answer, edits = {}, [{"throttle": 1}, {"throttle": 0.5}, {"turn": -1}, {"throtle": 0}]

    def step(state):
        answer.clear()
        answer.update(edits[state.frame])
        return answer

    flight = lander.run(mission(sim__max_time=3 / 60), pilot=lambda _: step)
    assert flight.arrays["throttle"][:3].tolist() == [1, 0.5, 0.5]
    assert flight.arrays["turn"][:3].tolist() == [0, 0, -1]
    with pytest.raises(lander.LanderError, match=r"frame 3.*unknown control 'throtle'"):
        lander.run(mission(), pilot=lambda _: step)


def test_a_flight_replays_without_its_pilot(cli):
    law = write("sub/law.py", LAW)
    write("sub/helper_of_law.py", "HOVER = 0.09")
    write("sub/m.toml", 'pilot = "law.py:guide"\nstart.y = 20\nparams.gain = 0.3')
    flown = cli("run", "sub/m.toml", "--json")
    assert (flown.json["outcome"], flown.err) == ("LANDED", "chatter\n")
    law.unlink()
    assert cli("replay", "m.parquet", "--json").json["hash"] == flown.json["hash"]


def test_a_flight_never_makes_us_run_or_read_what_it_names():
    write("law.py", "def guide(mission):\n    return lambda state: {}")
    flight = lander.run(mission(), pilot="law.py:guide")
    with pytest.raises(lander.LanderError, match="never read"):
        lander.run(flight.mission)


def test_out_of_range_is_clamped_with_one_warning():
    with pytest.warns(lander.LanderWarning, match="throttle 7 was clamped to 1") as caught:
        flight = lander.run(
            mission(sim__max_time=1), pilot=answering({"throttle": 7}, {"turn": -3})
        )
    assert (len(caught), flight.row(1)["throttle"], flight.row(1)["turn"]) == (1, 1, -1)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"throttle": float("nan")}, "frame 1: throttle is nan"),
        ({"turn": float("inf")}, "turn is inf"),
        ({"throttle": "1"}, "finite number"),
        ({"thrust": 1}, "unknown control"),
        ({"turn": 1, "attitude": 1}, "both"),
        (None, "Return a mapping"),
    ],
)
def test_a_bad_answer_is_an_error(answer, message):
    with pytest.raises(lander.LanderError, match=message):
        lander.run(mission(), pilot=answering({}, answer))


def test_the_only_traceback_is_the_pilots_own(cli, tmp_path):
    write("law.py", "def guide(mission):\n    return lambda state: {'turn': 1 / (3 - state.frame)}")
    result = cli("run", "hop", "--pilot", "law.py:guide")
    assert result.status == 2
    assert 'law.py", line 2' in result.err
    assert "ZeroDivisionError at frame 3" in result.err
    assert "lander_cli" not in result.err
    assert not list(tmp_path.glob("*.parquet"))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("law.py:gide", "Did you mean guide"),
        ("law.py", "FILE.py:NAME"),
        ("atuo", "Write auto"),
        ("gone.py:guide", "no such file"),
        ("law.py:guide", "returned 5, not a function"),
    ],
)
def test_a_pilot_that_cannot_be_loaded(cli, spec, message):
    write("law.py", "def guide(mission):\n    return 5")
    result = cli("run", "hop", "--pilot", spec)
    assert (result.status, message in result.err) == (2, True)
