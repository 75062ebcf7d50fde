"""Makes every source of random numbers follow from one seed, and counts the draws."""

import os
import random
import sys
from collections.abc import Callable
from functools import cache, wraps
from types import CodeType
from typing import Any

from lander_cli.hosts.python.session import Session, shown

_NOT_DRAWS = {"seed", "getstate", "setstate", "get_state", "set_state", "default_rng"}


def replace(session: Session) -> None:
    entropy, seed = random.Random(session.setup["seed"]), random.Random.seed

    def seeded(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed(self, entropy.getrandbits(128) if a is None else a, version)

    # NumPy, `secrets` and `uuid` all start from these bytes.
    os.urandom = random._urandom = entropy.randbytes  # type: ignore[attr-defined]
    random.Random.seed = seeded  # type: ignore[method-assign]
    random.seed = random._inst.seed
    random.seed()
    import numpy.random

    for module in (random, numpy.random):
        for name in set(module.__all__) - _NOT_DRAWS:
            if callable(draw := getattr(module, name)) and not isinstance(draw, type):
                setattr(module, name, _counted(session, draw))


def _counted(session: Session, draw: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(draw)
    def counted(*args: Any, **keywords: Any) -> Any:
        session.draws += 1
        if not session.recording:
            frame = sys._getframe(1)
            caller = frame.f_back or frame
            session.sites[_site(frame.f_code, frame.f_lineno, caller.f_code, caller.f_lineno)] += 1
        return draw(*args, **keywords)

    return counted


@cache
def _site(code: CodeType, line: int, caller: CodeType, callers_line: int) -> str:
    places = [(code, line)] + [(caller, callers_line)] * (code.co_name != "<module>")
    return "\t".join(f"{shown(each.co_filename)}:{at} {each.co_name}" for each, at in places)
