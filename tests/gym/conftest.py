import warnings

import pytest

from lander_cli.numerics.jit import force_mode


@pytest.fixture(autouse=True)
def interpreted():
    """These episodes are short, and would not repay compiling."""
    warnings.filterwarnings("ignore", ".*v0 is out of date")  # pytest drops the package's filter
    with force_mode(compiled=False):
        yield
