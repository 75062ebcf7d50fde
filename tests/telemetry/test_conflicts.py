"""Logs whose columns contradict each other, or the likeliest guess."""

import numpy as np

from tests.telemetry.logs import table

T = np.arange(161) / 10
SOFT = np.interp(T, [0, 6, 12], [30, 6, 0]).round(9)  # down at 12 s, at 1 m/s


def test_the_answers_to_a_question_are_numbered(cli):
    asked = cli("import", table(t=T, alt=SOFT + 9), "-o", "f.parquet")
    assert "\\n" not in asked.err
    assert "(1) --offset altitude=-9" in asked.err and "(2) --offset altitude=0 gives" in asked.err
