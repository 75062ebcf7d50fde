import shutil
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, write

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
NODE = f'node "{ROOT / "examples" / "engine.js"}"'
HEAD = "engine_protocol = 2\nsim.rate = 10\n"


def game(change=""):
    """The command of `game.py`, with a change to it."""
    words = [Path(sys.executable).as_posix(), "-S", Path(__file__).with_name("game.py").as_posix()]
    file = write(f"change-{len(list(Path().glob('change-*')))}.txt", change)
    return " ".join(f'"{word}"' for word in (*words, file))


def level(text="", name="r/m.toml"):
    return write(name, HEAD + text)


def pids():
    return list(map(int, Path("pids").read_text().split()))
