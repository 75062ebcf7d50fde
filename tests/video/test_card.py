"""The closing card: rules, the score, and its room."""

from dataclasses import replace

import numpy as np
import pytest

from lander_cli.video.overlay.card import card_rows
from lander_cli.video.painters import Moment
from lander_cli.video.theme import MOON
from tests.video.films import drop, near, paint

PINK = replace(MOON, panel=(255, 0, 255))
RULES = {"limits__always": {"max_sink": "vy > -1"}, "limits__at_end": {"quick": "t < 30"}}


def card_of(flight, size=(640, 360), **look):
    """The card's pixels, its left, top, right and bottom, and the camera."""
    picture, camera = paint(flight, Moment(flight.duration, 2, 1), size, theme=PINK, **look)
    rows, columns = np.nonzero(near(picture[: camera.height], PINK.panel, 0))
    box = columns.min(), rows.min(), columns.max(), rows.max()
    return picture[box[1] : box[3], box[0] : box[2]], box, camera


def test_each_rule_has_a_row_in_its_own_words():
    assert card_rows(drop(0.75, **RULES))[-2:] == [
        ("max_sink", "broken, worst at 0.75 s", "vy > -1", False),
        ("quick", "kept", "t < 30", True),
    ]


def test_an_engines_reason_for_a_success_is_no_fault():
    crash = drop(2)
    flight = replace(
        crash,
        mission=crash.mission.model_copy(update={"engine_protocol": 2}),
        verdict=replace(crash.verdict, outcome="LANDED", reasons=("on pad",)),
    )
    rows = [(row.name, row.passed) for row in card_rows(flight)]
    assert rows[:2] == [("On pad", True), ("Vertical speed", None)]
    assert not near(card_of(flight)[0], MOON.bad).any()


def test_the_score_is_a_last_line():
    plain, one, two = (
        card_of(drop(0.5, **keys))[0] for keys in ({}, {"score": "1"}, {"score": "2"})
    )
    assert len(one) == len(two) > len(plain) + 15
    assert np.nonzero(one != two)[0].min() > len(plain)


@pytest.mark.parametrize(("size", "views"), [((640, 360), 0), ((320, 180), 2)])
def test_a_full_card_makes_room_for_the_craft(size, views):
    flight = drop(0.75, legs={"stroke": 1, "crush_accel": 9}, score="t", **RULES)
    _, (left, _, right, bottom), camera = card_of(flight, size, peers=(flight,) * views)
    (west, top), (east, _) = camera.to_screen(-2, 2.8), camera.to_screen(2, 0)
    assert bottom < top or right < west or left > east
