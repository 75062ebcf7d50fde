from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lander_cli import LanderError
from lander_cli.physics.cues import due_cue, make_cues
from lander_cli.physics.lander.model import COLUMNS, FLYING
from lander_cli.rules.language import parse_condition

ROW = {"altitude": 30.0, "vy": -4.0, "vx": 0.0, "t": 2.5, "state": FLYING}


def holds(text):
    program = parse_condition(text, COLUMNS, {"gate": 40.0})
    cues = make_cues(np.zeros(1, np.int64), np.zeros((1, 3)), [program])
    with np.errstate(all="ignore"):
        return due_cue(cues, 0, 0, np.array([ROW.get(c.name, 0.0) for c in COLUMNS])) == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("altitude < 40 and vy < -3", True),
        ("altitude < 30", False),
        ("altitude <= 30", True),
        ("20 < altitude < 25", False),
        ("t > 9 and t > 9 or t > 1", True),
        ("not altitude < params.gate", False),
        ("altitude - 2 * abs(vy) == 22", True),
        ("state == FLYING and state != 'out_of_fuel'", True),
        ("altitude\n  < 40", True),
        ("t / vx > 0 or t / vx <= 0", False),
        ("not t / vx > 0", False),
        ("t / vx != 0", False),
        ("not t / vx > 0 or not t > 9", True),
    ],
)
def test_meaning(text, expected):
    assert holds(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("altitud < 4", "Did you mean altitude"),
        ("params.gait < 4", "Did you mean params.gate"),
        ("altitude", "not a comparison"),
        ("altitude = 4", "not a condition"),
        ("state == HOVERING", "is not a state"),
        ("t in vy", "unknown comparison"),
        ("9 ** 9 ** 9 > t", "not allowed"),
        ("t < 1e999", "not allowed"),
        ("t < True", "not allowed"),
        ("t < " + "9" * 400, "not a condition"),
        ("(" * 240 + "t < 1" + ")" * 240, "not a condition"),
        ("t < 1 and " * 60 + "t < 1", "over 500 characters"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(LanderError, match=message):
        holds(text)


def test_it_is_never_run():
    with pytest.raises(LanderError, match="not allowed"):
        holds("open('made', 'w').write('x') > 0")
    assert not Path("made").exists()


WORDS = (
    "t vy state FLYING params . gate abs ( ) [ ] < <= == != and or not - + * / ** , 1 1e308 ' \\"
)


@settings(max_examples=300)
@given(st.text(max_size=30) | st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join))
def test_any_text_is_a_condition_or_a_clear_error(text):
    try:
        assert holds(text) == (not holds(f"not ({text.partition('#')[0]})"))
    except LanderError as error:
        assert error.cause and error.remedy


def joined(parts, signs):
    return st.tuples(parts, st.sampled_from(signs), parts).map(" ".join)


NUMBERS = st.recursive(
    st.sampled_from(["t", "vy", "altitude", "0", "4", "2.5"]),
    lambda inner: (
        joined(inner, "+-*") | inner.map("-({})".format) | inner.map("abs({}) / 4".format)
    ),
    max_leaves=4,
)
TRUTHS = st.recursive(
    joined(NUMBERS, ["<", "<=", ">", ">=", "==", "!="]),
    lambda inner: joined(inner, ["and", "or"]) | inner.map("not ({})".format),
    max_leaves=3,
)


@given(TRUTHS)
def test_a_condition_means_what_it_would_in_python(text):
    assert holds(text) == eval(text, {}, ROW)
