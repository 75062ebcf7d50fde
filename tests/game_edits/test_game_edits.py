"""The harness that edits the example games."""

from random import Random
from types import SimpleNamespace

import pytest

from tests.game_edits import score
from tests.game_edits.edits import disguised, edits_in
from tests.game_edits.games import GAMES
from tests.game_edits.trials import judged


def test_an_edit_changes_one_token_of_code():
    def made(source, suffix):
        return [edit.made_in(source) for edit in edits_in(source, suffix)]

    assert made('f(*a, "1 + 1", b2 // 0.29)  # 2', ".py") == [
        'f(*a, "1 + 1", b2 * 0.29)  # 2',
        'f(*a, "1 + 1", b2 // 0.30)  # 2',
    ]
    assert made("() => i++ < n // 2", ".js") == ["() => i++ >= n // 2", "() => i++ <= n // 2"]


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_the_labels_fit_the_game_and_an_edits_line_is_followed_through_its_disguise(game):
    labels = {edit.at: game.label(edit) for edit in game.edits}
    assert set(labels.values()) == {"state", "show", "equivalent", "tie"}
    assert {labels[game.place_of(text)] for text in game.equivalent} == {"equivalent"}
    assert len({edit.id for edit in game.edits}) == len(game.edits)
    for seed, edit in enumerate(game.edits[::20]):
        marked = game.source[: edit.at] + " § " + game.source[edit.at :]
        source, line = disguised(marked, ".py", edit.line, game.names, Random(seed))
        assert "§" in source.splitlines()[line - 1]


def test_a_wrong_name_and_a_missed_edit_miss_their_targets():
    def hunk(*lines):
        return SimpleNamespace(name=str(lines), lines=lines)

    right, wrong = judged([hunk(3, 5)], 5), judged([hunk(6, 6)], 5)
    for trial, met in (right, True), (wrong, False):
        _, named, innocent, _ = score.blame([trial | {"red": True, "label": "state"}])
        assert (named.met, innocent.met) == (met, met)
    trials = [{"by": "recordings"}] * 8 + [
        right | {"by": by, "tried": 9} for by in ("search", "nothing")
    ]
    assert [figure.value for figure in score.catch(trials)] == [80, 90, 0, 9]
