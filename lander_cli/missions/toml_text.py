"""Parses TOML. tomli reads the same syntax on every Python, while `tomllib` changes with it."""

import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import tomli

from lander_cli.errors import LanderError
from lander_cli.missions.bounds import check_shape, too_deep, without_long_arrays


@lru_cache(maxsize=4)  # a command reads its mission more than once, and many share a base
def parse_toml(text: str, source: str) -> Mapping[str, Any]:
    try:
        values = tomli.loads(without_long_arrays(text))
    except ValueError as error:
        remedy = 'Correct the syntax: key = 1.5, or key = "text".'
        line = text.split("\n")[getattr(error, "lineno", 1) - 1]
        if pasted := next((c for c in line if c in "\xa0\u201c\u201d\u2212"), None):
            name = unicodedata.name(pasted).lower()
            remedy = f"It holds a {name}, as text from a web page may. Type the plain character."
        raise LanderError(f"is not valid TOML: {error}", source, remedy) from None
    except RecursionError:
        raise too_deep(source) from None
    check_shape(values, source)
    return values
