"""One attempt after another: time, keys, saving and pictures."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import lander_cli as lander
from lander_cli.errors import LanderWarning, suppress_warnings
from lander_cli.video import theme
from lander_cli.video.canvas import Canvas
from lander_cli.video.painters import Look, Moment, painter_for
from tests.cockpit.seat import DROP, FRAME, Seat, pixels
from tests.support import write


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    monkeypatch.setenv("LANDER_JIT", "0")


def test_it_waits_in_ready_and_saves_nothing_that_never_started():
    seat = Seat()
    first, *rest = seat.wait(30)
    seat.say("keydown", code="KeyZ")
    assert (seat["phase"], seat.frame, bool(first), any(rest)) == ("ready", 0, True, False)
    seat.session.leave()
    assert not list(Path().glob("*.parquet"))


def test_keys_fly_as_they_would_in_a_key_log():
    events = [(0, "keydown", "KeyA"), (5, "keydown", "Space"), (7, "keydown", "KeyQ")]
    events += [(9, "keydown", "ArrowRight"), (14, "keyup", "KeyA"), (20, "keyup", "KeyQ")]
    events += [(22, "keyup", "Space"), (25, "keydown", "KeyW"), (25, "keyup", "KeyW")]
    seat = Seat(sim__max_time=0.5)
    for frame in range(30):
        for _, type, code in (event for event in events if event[0] == frame):
            seat.say(type, code=code)
        seat.wait(1)
    log = write("keys.csv", "frame,type,code\n" + "".join("{},{},{}\n".format(*e) for e in events))
    logged = lander.run("_drop.toml", inputs=log, overrides={"sim.max_time": 0.5})
    assert logged.arrays["throttle"][25] > 0
    assert lander.load("try.parquet").hash == logged.hash


@pytest.mark.parametrize("rate", [1, 60, 1000])
def test_the_flight_keeps_up_with_the_clock_however_that_ticks(rate):
    seat = Seat(sim__rate=rate)
    seat.say("start")
    ticks = np.random.default_rng(rate).uniform(0, 0.09, 50)
    for seconds in ticks:
        seat.wait(1, seconds)
    assert seat.frame == np.ceil(ticks.sum() * rate)


def test_a_stall_counts_for_a_tenth_of_a_second_and_is_never_made_up():
    seat = Seat()
    seat.say("start")
    seat.wait(1, 30.0)
    assert seat.frame == 6
    seat.wait(1)
    assert seat.frame == 7


def test_slow_motion_is_the_same_flight_in_three_times_the_pictures():
    seat = Seat(size=(320, 180))
    seat.say("keydown", code="Space")
    seat.wait(20)
    usual = seat.leave()
    seat.say("slow")
    seat.say("keydown", code="Space")
    pictures = seat.wait(60)
    assert seat.leave().hash == usual.hash
    assert all(before != after for before, after in pairwise(pictures))


@pytest.mark.parametrize("order", ["pause", "blur"])
def test_pausing_and_losing_focus_release_every_key(order):
    seat = Seat()
    seat.say("keydown", code="Space")
    seat.say("keydown", code="KeyD")
    seat.wait(5)
    seat.say(order)
    seat.wait(5)
    assert seat.frame == (5 if order == "pause" else 10)
    seat.say("start")
    seat.wait(5)
    flown = seat.leave().arrays
    assert np.flatnonzero(flown["throttle"]).tolist() == [0, 1, 2, 3, 4]
    assert np.flatnonzero(flown["turn"]).tolist() == [0, 1, 2, 3, 4]


def test_restart_resets_everything():
    seat = Seat()
    (fresh,) = seat.wait(1)
    for code in ("Space", "KeyQ", "KeyA"):
        seat.say("keydown", code=code)
    seat.say("slow")
    seat.wait(60)
    seat.say("restart")
    assert (seat["phase"], seat["slow"], seat.wait(1)) == ("ready", False, [fresh])
    seat.say("keydown", code="KeyW")
    seat.wait(10)
    script = [{"at": 0, "throttle": 1}]
    expected = lander.run("_drop.toml", overrides={"script": script, "sim.max_time": 10 / 60})
    assert seat.leave().hash == expected.hash
    assert seat.logbook.saved == [Path("try.parquet")]


def test_each_finished_attempt_takes_a_new_name_and_shows_its_verdict():
    write("try.parquet", "someone else's")
    seat = Seat(start__y=1.6)
    for gravity in (1.62, 30):
        seat.say("tune", key="physics.gravity", value=gravity)
        seat.say("restart")
        seat.say("start")
        seat.wait(10, 0.1)
    told = [(each["outcome"], each["path"]) for each in seat["attempts"]]
    assert told == [("LANDED", "try-2.parquet"), ("CRASHED", "try-3.parquet")]
    assert Path("try.parquet").read_text() == "someone else's"
    assert lander.verify(["try-2.parquet", "try-3.parquet"]).counts["identical"] == 2
    assert any(seat.wait(20, 0.1))
    assert not any(seat.wait(3))  # the outro is over


def test_a_flight_that_cannot_be_written_is_kept_for_later(monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    seat = Seat(start__y=1.6)
    seat.say("start")
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        seat.wait(10, 0.1)
        seat.say("restart")
        assert "No space" in seat["notice"]
        assert not seat.session.leave()
    assert "No space" in seat["notice"]
    assert seat["attempts"][0]["path"] is None
    assert seat.session.leave()
    assert lander.load(seat["attempts"][0]["path"]).outcome == "LANDED"


def test_a_simulation_that_overflows_says_so_and_starts_over():
    seat = Seat(physics__max_accel=1.7e308, physics__fuel_per_dv=0)
    seat.say("keydown", code="Space")
    with pytest.warns(LanderWarning, match="finite"):
        seat.wait(15, 0.1)
    assert (seat["phase"], "finite" in seat["notice"]) == ("failed", True)
    seat.say("restart")
    assert (seat["phase"], seat["notice"]) == ("ready", "")


def test_tuning_applies_from_the_next_attempt_and_saves_as_a_config():
    seat = Seat(limits__max_slope=5, limits__min_fuel=3)
    seat.say("start")
    seat.wait(6)
    seat.say("tune", key="physics.gravity", value=3.5)
    seat.say("tune", key="limits.require_pad", value=True)
    seat.say("tune", key="limits.min_fuel", value=False)
    seat.wait(6)
    assert seat.leave().row(-1)["vy"] == approx(-1.62 * 0.2)
    seat.say("start")
    seat.wait(12)
    tuned = seat.leave()
    assert tuned.row(-1)["vy"] == approx(-3.5 * 0.2)
    seat.say("save_tuning")
    config = seat["config"]
    assert lander.load_mission("_drop.toml", config=config) == tuned.mission
    assert (tuned.mission.limits.max_slope, tuned.mission.limits.min_fuel) == (5, None)
    assert lander.verify(["."]).passed


def test_a_tuning_counts_as_saved_until_it_is_changed_again():
    seat = Seat()
    seat.say("tune", key="physics.gravity", value=2.0)
    seat.say("save_tuning")
    for harmless in (2.0, -1.0):  # the same, and one that is refused
        seat.say("tune", key="physics.gravity", value=harmless)
        assert seat["config"].endswith("-tuning.toml")
    seat.say("tune", key="physics.gravity", value=3.0)
    assert seat["config"] == ""
    seat.say("save_tuning")
    assert seat["config"].endswith("-tuning-2.toml")


@pytest.mark.parametrize(("key", "value"), [("physics.gravity", -1), ("inputs", 1), ("seed", 3)])
def test_a_bad_tuning_is_explained_and_changes_nothing(key, value):
    seat = Seat()
    before = seat["sliders"]
    seat.say("tune", key=key, value=value)
    assert key in seat["notice"]
    assert seat["sliders"] == before


def test_only_keys_that_take_effect_have_sliders():
    keys = {slider["key"] for slider in Seat("apollo-lm")["sliders"]}
    assert {"physics.gravity", "rocket.max_thrust", "limits.max_tilt"} <= keys
    assert "physics.max_accel" not in keys


@pytest.mark.parametrize("name", lander.builtin_missions())
def test_every_built_in_mission_can_be_flown_by_hand(name):
    with suppress_warnings():
        ghost = lander.run(name, overrides={"sim.max_time": 1})
    seat = Seat(name, size=(320, 180), ghosts=(ghost,))
    seat.say("start")
    seat.say("keydown", code="ArrowLeft")
    assert all(seat.wait(3))
    flight = seat.leave()
    assert (flight.outcome, flight.origin.source) == ("STOPPED", "hand")
    steered = -1 in [flight.outline[control][0] for control in flight.kind.stored_controls]
    assert (
        steered == bool(seat.session.layout["buttons"]) == (name not in ("ball-pit", "explosion"))
    )


def test_the_pointer_pushes_bodies_away_from_where_it_is_pressed():
    scene = 'kind = "bodies"\nsim.record_every = 50\nphysics.gravity = 0\n'
    seat = Seat(write("_box.toml", scene + "body = [{x = 38, y = 30}, {x = 42, y = 30}]"))
    seat.say("start")
    seat.wait(3)
    seat.say("pointer", place=[0.5, 0.5])  # so small a picture has no panel: the box's middle
    seat.wait(4)
    seat.say("pointer", place=None)
    seat.wait(3)
    flight = seat.leave()
    controls = [flight.outline[name].tolist() for name in ("frame", "push", "push_x", "push_y")]
    assert controls == [[0, 3, 7, 10], [0, 1, 0, 0], [0, 40, 0, 0], [0, 30, 0, 0]]
    left, right = flight.rows_of(-1)["vx"]
    assert right == -left > 0


def test_a_tap_of_the_pointer_between_two_frames_pushes_for_one():
    seat = Seat(write("_box.toml", 'kind = "bodies"\nbody = [{x = 38, y = 30}]'))
    seat.say("pointer", place=[0.5, 0.5])
    seat.say("pointer", place=None)
    seat.wait(1, 3 * FRAME)
    assert seat.leave().outline["push"].tolist() == [1, 0, 0, 0]


def test_keys_can_be_remapped_but_nothing_else_can_take_the_controls():
    seat = Seat(keys__Pointer={"throttle": 0.25}, faults__control_delay=0.05)
    seat.say("pointer", place=[0, 0])
    seat.wait(9)
    assert seat.leave().arrays["throttle"][0] == 0.25
    with pytest.raises(lander.LanderError, match="cannot take effect: the controls are yours"):
        Seat(pilot="auto")


def test_a_flight_by_hand_is_never_replaced_from_the_mission_beside_it():
    seat = Seat(write("try.toml", 'pilot = "auto"\n' + DROP))
    seat.say("keydown", code="KeyA")
    seat.wait(9)
    flown = seat.leave()
    lander.accept(["."], allow_flips=True)
    assert lander.load("try.parquet").hash == flown.hash


def test_the_pad_and_a_ghost_are_in_view_from_the_start():
    ghost = lander.run("apollo11", overrides={"start.x": 300})
    (alone,), (raced,) = (Seat("apollo11", (640, 360), g).wait(1) for g in ((), (ghost,)))

    def count(picture, colour):  # away from the words and the instruments
        return (abs(pixels(picture)[:310, 150:] - colour).max(axis=2) < 50).sum()

    assert count(alone, theme.GOOD) > 10
    assert count(raced, theme.mix(theme.PANEL, theme.GHOSTS[0], 0.6)) > 20 + count(
        alone, theme.mix(theme.PANEL, theme.GHOSTS[0], 0.6)
    )


def test_a_picture_of_a_long_flight_needs_only_its_latest_rows():
    attempt = Seat(physics__gravity=0).session.attempt
    for _ in range(5000):
        attempt.advance(FRAME)
    assert attempt.lately().arrays["frame"].tolist() == list(range(2001, 5001))
    assert len(attempt.flight()) == 5001


def test_the_camera_does_not_jump_as_old_rows_are_dropped(monkeypatch):
    monkeypatch.setattr("lander_cli.cockpit.attempt._MOST_ROWS", 120)
    attempt = Seat(physics__gravity=0, start__y=1000, start__vy=-60).session.attempt
    painter, scales = painter_for(attempt.lately(), Look((160, 90), live=True)), []
    for _ in range(300):
        attempt.advance(FRAME)
        painter.show(attempt.lately())
        scales.append(painter.camera(Moment(attempt.clock)).scale)
    # It sinks a metre a frame, from 1,000 to 700.
    assert 0 < np.diff(np.log(scales)).max() < 1 / 700


def test_live_wheel_tracks_do_not_pile_up_lap_after_lap(monkeypatch):
    seat, drawn = Seat("racer", obstacle=[], sim__max_time=60), []
    seat.say("keydown", code="ArrowUp")
    seat.say("keydown", code="ArrowLeft")
    monkeypatch.setattr(Canvas, "segments", lambda _, ends, *__: drawn.append(len(ends[0])))
    for _ in range(2):
        for _ in range(150):
            seat.session.attempt.advance(0.1)
        seat.wait(1)
        assert 4 * 100 <= max(drawn) <= 4 * 101  # four wheels


def red_times(seat):
    """Fly to the end, and return the times at which the picture had red in it."""
    attempt, look, times = seat.session.attempt, Look((480, 270), live=True), []
    painter, canvas = painter_for(attempt.lately(), look), Canvas(look.size)
    while seat.wait(1, 0.1) and seat["phase"] == "flying":
        painter.show(attempt.lately())
        painter.paint(canvas, Moment(attempt.clock))
        if (np.asarray(canvas.picture())[..., :3] == theme.MOON.bad).all(axis=2).any():
            times.append(attempt.clock)
    return times


def test_red_shows_only_just_before_a_limit_is_broken():
    # A fall of 4.05 s, which is too fast from 1 s on. Red is for the last 1.5 s.
    seat = Seat(start__y=1.5 + 4.05**2, physics__gravity=2)
    seat.say("start")
    assert red_times(seat) == approx((np.arange(26, 41) / 10).tolist())
    # Braking from 6 m/s at 2 m/s² leaves 1 m/s after 8.75 m: too fast, but never in danger.
    seat = Seat(start__y=10.1, start__vy=-6, physics__max_accel=3.62)
    seat.say("keydown", code="Space")
    assert (red_times(seat), seat["attempts"][0]["outcome"]) == ([], "LANDED")


def test_a_picture_of_a_bounce_knows_of_the_contact_while_the_flight_goes_on():
    seat = Seat(start__y=2.31, legs__restitution=0.8)  # 0.81 m take 1 s
    seat.say("start")
    seat.wait(12, 0.1)
    (contact,) = seat.session.attempt.lately().events
    assert (seat["phase"], contact.t) == ("flying", approx(1, abs=0.02))


def test_arcade_can_be_landed_with_keys_alone():
    """A pilot who looks ten times a second, and steers for the pad from x = 54 to 78."""
    seat = Seat("arcade")
    seat.say("start")
    attempt = seat.session.attempt
    while not attempt.ended:
        now = {name: values[-1] for name, values in attempt.lately().arrays.items()}
        away, low = 66 - now["x"], now["altitude"] < 0.3
        lean = np.clip(6 * (np.clip(0.3 * away, -5, 5) - now["vx"]), -20, 20) * (now["y"] > 12)
        turn = lean - now["angle"] - 0.6 * now["spin"]
        sink = 0.2 if abs(away) > 8 else 0.8 + 0.15 * now["altitude"]
        slide = 0.3 * away - now["vx"]
        wanted = {"Space": now["vy"] < -sink, "KeyA": turn < -4, "KeyD": turn > 4}
        for code, down in (wanted | {"KeyZ": slide < -0.2, "KeyX": slide > 0.2}).items():
            seat.say("keydown" if down and not low else "keyup", code=code)
        attempt.advance(0.1)
    flight = seat.leave()
    assert (flight.outcome, 54 < flight.rest["x"] < 78) == ("LANDED", True)
    assert {-1, 1} < set(flight.arrays["strafe"])


def test_the_view_holds_the_one_pad_that_counts():
    attempt = Seat("hop-target").session.attempt
    camera = painter_for(attempt.lately(), Look((960, 540), live=True)).camera(Moment(0))
    ((left, right),) = attempt.mission.target_pads
    assert any(0 < camera.to_screen(x, 0)[0] < 960 for x in (left, right))


def test_the_winds_streaks_do_not_jump_as_old_rows_are_dropped(monkeypatch):
    monkeypatch.setattr("lander_cli.cockpit.attempt._MOST_ROWS", 30)
    seat, heads = Seat("arcade", physics__gravity=0), []
    monkeypatch.setattr(
        "lander_cli.video.lander.painter.paint_wind",
        lambda _, __, ___, track, t, look: heads.append(track.blown(t, lambda wind: wind)[0]),
    )
    seat.say("start")
    seat.wait(200)
    assert abs(np.diff(heads)).max() <= abs(seat.leave().arrays["wind"]).max() * FRAME * 1.001
