"""The example games, and the recordings that are kept with them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import lander_cli as lander
from tests.games.support import needs_browser, needs_pygame
from tests.support import ROOT

EXAMPLES = ROOT / "examples/games"
GAMES = {"browser": ("index.html", "game.js"), "pygame": ("game.py", "game.py")}
KINDS = [pytest.param("browser", marks=needs_browser), pytest.param("pygame", marks=needs_pygame)]
# A constant's text, what it becomes, and the causes that the gate must name.
CHANGES = {
    "browser": {
        "speed": ("ASTEROID_SPEED = 46", "ASTEROID_SPEED = 47", {"asteroids.x"}),
        "score": ("LANDING_SCORE = 1000", "LANDING_SCORE = 1001", {"score"}),
        "lives": ("LIVES = 3", "LIVES = 4", {"lives"}),
    },
    "pygame": {
        "speed": ("METEOR_SPEED = 120", "METEOR_SPEED = 121", {"meteors.x", "meteors.y"}),
        "score": ("LANDING_SCORE = 500", "LANDING_SCORE = 501", {"score"}),
        "lives": ("LIVES = 3", "LIVES = 4", {"lives"}),
    },
}


def verify_changed(cli, kind, old, new):
    """Verifies the landing on a copy of the game, with one edit."""
    game, source = (Path(kind, name) for name in GAMES[kind])
    shutil.copytree(EXAMPLES / kind, kind)
    text = source.read_text(encoding="utf-8")
    assert text.count(old) == 1
    source.write_text(text.replace(old, new), encoding="utf-8")
    return cli("verify", f"{kind}/flights/landing.parquet", "--game", game, "--json")


@pytest.mark.parametrize("kind", GAMES)
def test_the_recordings_are_uneven_and_cover_each_ending(kind):
    endings = {}
    for path in (EXAMPLES / kind / "flights").glob("*.parquet"):
        flight = lander.load(path)
        endings[path.stem] = flight.outcome, flight.row(-1)["lives"]
        assert np.ptp(np.diff(flight.table["t"].to_numpy())) > 0.005
    assert endings == {
        "landing": ("LANDED", 3),
        "second-life": ("LANDED", 2),
        "game-over": ("CRASHED", 0),
    }


@pytest.mark.parametrize("kind", KINDS)
def test_the_recordings_replay_identically(cli, kind):
    folder = EXAMPLES / kind
    result = cli("verify", folder / "flights", "--game", folder / GAMES[kind][0], "--json")
    assert (result.status, result.json["counts"]["identical"]) == (0, 3)


@pytest.mark.parametrize("change", ["speed", "score", "lives"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_change_to_the_play_fails_and_is_named(cli, kind, change):
    old, new, keys = CHANGES[kind][change]
    result = verify_changed(cli, kind, old, new)
    assert (result.status, {cause["key"] for cause in result.json["causes"]}) == (1, keys)


@pytest.mark.parametrize("kind", KINDS)
def test_a_changed_colour_passes(cli, kind):
    result = verify_changed(
        cli, kind, '"#5ff5e0"' if kind == "browser" else '"#8dffc0"', '"#ff00ff"'
    )
    assert (result.status, result.json["counts"]["identical"]) == (0, 1)
