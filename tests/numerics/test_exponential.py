import math
from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from lander_cli.numerics.exponential import exp


@given(st.floats(-745, 709.7) | st.floats(-30, 2))
def test_it_is_within_two_ulp_of_the_true_value(x):
    true = Decimal(x).exp()
    assert abs(Decimal(exp(x)) - true) <= 2 * Decimal(math.ulp(float(true)))


def test_the_ends_of_its_range():
    assert [exp(x) for x in (0.0, -800.0, -math.inf)] == [1.0, 0.0, 0.0]
    assert [exp(x) for x in (709.9, 800.0, math.inf)] == [math.inf] * 3
    assert math.isnan(exp(math.nan))
