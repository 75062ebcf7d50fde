"""The kinds of thing that can be simulated, and what the pipeline may ask of each."""

from functools import cache
from importlib import import_module
from typing import Any

from lander_cli.kinds.protocol import Kind

# Each module has a `KIND`. It is imported only when a mission asks for it.
KINDS = {
    "lander": "lander_cli.kinds.lander.kind",
    "bodies": "lander_cli.kinds.bodies.kind",
    "rover": "lander_cli.kinds.rover.kind",
}


@cache
def kind_named(name: str) -> Kind[Any]:
    kind: Kind[Any] = import_module(KINDS[name]).KIND
    return kind
