"""Which frames of a session belong to a later attempt, once a change has moved the one before."""

import pytest

from lander_cli.backends.games.attempt import Attempt
from lander_cli.backends.games.program import GameProgram
from tests.games.support import game

STATES = {".": None, "f": {"x": 0, "y": 0}, "L": {"x": 0, "y": 0, "outcome": "LANDED"}}


def replayed(session, first):
    attempt = Attempt(GameProgram.of(game("py"), None), first)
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
    assert "the one before it now ends later" in str(attempt.why_empty())
    assert "no longer start the game again" in str(replayed(".fffffLLLLLLLL", first=7).why_empty())
