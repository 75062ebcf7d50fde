"""The law of a real game, in its own units."""

from itertools import pairwise

import pytest

import lander_cli as lander
from lander_cli.analysis.causes.lawfulness import Lawfulness
from tests.games.support import game, needs_pygame, played

pytestmark = needs_pygame
UP = "pygame.key.get_pressed()[pygame.K_UP]"
EACH = f"up = {UP}"
SWITCH = "thrusting=int(up), score=100 * (outcome == 'LANDED'),"
PER_FRAME = {"step": (f"(400 - 800 * {UP}) * dt; y += vy * dt", f"0.125 - 0.25 * {UP}; y += vy")}


def causes_after(old, new, more=SWITCH, **stock):
    played(game("py", EACH, more=more, **stock))
    report = lander.verify("flights", game=game("py", EACH, more=more, **stock, edit=(old, new)))
    return [(c.name, c.before, c.after, c.unit) for c in report.causes]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("(400 - 800", "(410 - 800", ("gravity", 400, 410, "/s²")),
        ("(400 - 800", "(400 - 830", ("thrust", 800, 830, "/s²")),
        ("vy < 350", "vy < 100", ("verdict", None, None, "")),
    ],
)
def test_a_change_is_measured_and_its_consequences_are_not_named(old, new, cause):
    assert causes_after(old, new) == [cause]


def test_a_game_that_counts_in_frames():
    assert causes_after("0.25 *", "0.26 *", **PER_FRAME) == [("thrust", 0.25, 0.26, "/frame²")]


def test_a_faster_clock_is_not_called_gravity():
    assert {before for _, before, *_ in causes_after("/ 1000", "/ 990")} == {None}


def test_thrust_is_not_guessed_where_nothing_tells_that_it_is_on():
    assert {name for name, *_ in causes_after("(400 - 800", "(400 - 830", more="")} == {"y", "vy"}


def test_record_says_whether_a_law_fits(cli):
    assert played(game("py", EACH, more=SWITCH)).law.terms == {"gravity": 400, "thrust": 800}
    command = "record", game("py"), "--inputs", "keys.csv", "-o", "b.parquet"
    assert "nothing shows the engine on" in cli(*command).out
    law = cli(*command, "--json").json["results"][0]["law"]
    assert (law["fits"], law["missing"]) == (False, "switch")


def test_an_attempt_without_a_burn_does_not_speak_for_those_with_one():
    laws = [Lawfulness(lack) for lack in ("frames", "switch", "burn", "constancy")]
    laws.append(Lawfulness(terms={"gravity": 1.0}))
    assert all(a.insight < b.insight for a, b in pairwise(laws))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("70 *", "90 *", ("side thrust", 70, 90)), ("- 800", "- 830", ("thrust", 800, 830))],
)
def test_two_thrusters_that_fire_together_are_told_apart(old, new, cause):
    sideways = {
        "start": ("y, vy, outcome = 50", "x, vx, y, vy, outcome = 0, 0, 50"),
        "push": ("; y += vy * dt", f"; y += vy * dt; vx += 70 * {UP} * dt; x += vx * dt"),
        "state": ("x=200,", "x=x, vx=vx,"),
    }
    assert causes_after(old, new, **sideways) == [(*cause, "/s²")]
