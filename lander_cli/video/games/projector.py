"""Runs a game for the views that show its own pictures."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import lru_cache
from io import BytesIO

from PIL import Image

from lander_cli.backends.games.game import Game
from lander_cli.backends.games.program import GameProgram
from lander_cli.files import PathLike
from lander_cli.flight.model import Flight

Pictures = Callable[[float], Image.Image]


@contextmanager
def projecting(game: PathLike, watch: PathLike | None) -> Iterator[Callable[[Flight], Pictures]]:
    with closing(Game(GameProgram.of(game, watch))) as backend, ExitStack() as running:
        known: dict[int, Pictures] = {}

        def projector(flight: Flight) -> Pictures:
            if id(flight) not in known:
                file_at = running.enter_context(backend.projector(flight))
                decoded = lru_cache(1)(_decoded)  # slow motion asks for each many times
                known[id(flight)] = lambda t: decoded(file_at(t).read_bytes())
            return known[id(flight)]

        yield projector


def _decoded(file: bytes) -> Image.Image:
    return Image.open(BytesIO(file)).convert("RGB")
