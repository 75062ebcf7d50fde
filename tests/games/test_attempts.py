"""Which frames of a session belong to a later attempt, once a change has moved the one before."""

import pytest

from lander_cli.backends.games.attempt import Attempt
from lander_cli.backends.games.program import GameProgram
from lander_cli.backends.games.tape import Tape
from tests.games.support import game

STATES = {".": None, "f": {"x": 0, "y": 0}, "L": {"x": 0, "y": 0, "outcome": "LANDED"}}


def replayed(session, first, outcomes_due=1):
    attempt = Attempt(GameProgram.of(game("py"), None), first, outcomes_due)
    for frame, letter in enumerate(session):
        attempt.take(frame, {"state": STATES[letter], "time": 16.0 * frame})
    return attempt


@pytest.mark.parametrize(
    ("session", "rows"),
    [  # As it was played, the first attempt ended in frame 6.
        (".fffffLLL.ffffffLL", (10, 16)),
        (".fffffffL.ffffffLL", (10, 16)),  # it now ends later
        (".fffLLLLL.ffffffLL", (10, 16)),  # or earlier
        (".fffLfffffffLLLLLL", (7, 12)),  # and the next follows by itself
    ],
)
def test_a_later_attempt_begins_after_the_one_before_has_ended(session, rows):
    frames = replayed(session, first=7).frames
    assert (frames[0], frames[-1]) == rows


def test_an_attempt_that_no_longer_begins_says_why():
    attempt = replayed(".ffffffffLLLLL", first=7)
    assert not attempt.frames
    assert "an earlier one now ends later" in str(attempt.why_empty())
    assert "no longer start the game again" in str(replayed(".fffffLLLLLLLL", first=7).why_empty())


@pytest.mark.parametrize(("session", "due"), [(".fffffffffffff", 1), (".fLfffffffffff", 2)])
def test_an_earlier_craft_that_never_lands_is_not_taken_for_this_one(session, due):
    attempt = replayed(session, 7, due)
    assert not attempt.frames and "an earlier one has not ended" in str(attempt.why_empty())


def test_nor_is_one_that_lands_long_after():
    assert not replayed(".fffLffffffffLL", 7, outcomes_due=2).frames


def test_an_older_tape_tells_by_a_press_that_its_attempt_does_not_begin_by_itself():
    frames = [(10.0 * n, [{"type": "keydown"}] * (n == 5)) for n in range(9)]
    tape = Tape("browser", {}, frames, first=3)
    assert (tape.outcomes_due(start=40.0), tape.outcomes_due(start=50.0)) == (1, float("inf"))


def test_the_craft_is_cleared_where_the_menu_comes():
    assert replayed("ffLLL..ff", first=0).cleared_at == 5
