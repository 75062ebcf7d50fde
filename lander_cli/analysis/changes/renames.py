"""The words that a diff replaces wherever they stand.

No hunk of such a rename runs without the others. So one that also holds a real change would draw
them all into the blame, unless every mixture of hunks has the new names.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from lander_cli.analysis.changes.diff import Hunk, Version

Renames = Mapping[bytes, bytes]
_WORD = re.compile(rb"\b[A-Za-z_]\w*")
_MOST_BYTES, _MOST_RENAMES = 2_000_000, 200  # of a file; of a diff


def renames_in(hunks: Sequence[Hunk]) -> Renames:
    """Pair each word that is gone with the new word that is most nearly in the same hunks.

    This is a guess, which only a replay can show to be harmless.
    """
    gone = _only_in([(h.file.old, h.old) for h in hunks], {h.file.new for h in hunks})
    new = _only_in([(h.file.new, h.new) for h in hunks], {h.file.old for h in hunks})
    renames = {}
    for word in sorted(gone, key=lambda word: -len(gone[word]))[:_MOST_RENAMES]:
        shares = {each: len(at & gone[word]) / len(at | gone[word]) for each, at in new.items()}
        if shares and shares[best := max(shares, key=shares.__getitem__)] >= 0.5:
            renames[word] = best
            del new[best]
    return renames


def renamed(version: Version | None, renames: Renames) -> Version | None:
    if not (renames and version and _is_text(version)):
        return version
    return version._replace(
        data=_WORD.sub(lambda word: renames.get(word[0], word[0]), version.data)
    )


def _only_in(
    sides: Sequence[tuple[Version | None, range]], others: Iterable[Version | None]
) -> dict[bytes, set[int]]:
    """Return the hunks of each word that is in several, and in no file of the other side."""
    texts = {v: v.lines() for v in {version for version, _ in sides} if v and _is_text(v)}
    known = {word for v in others if v and _is_text(v) for word in _WORD.findall(v.data)}
    places = defaultdict(set)
    for at, (version, span) in enumerate(sides):
        if version in texts:
            for word in _WORD.findall(b"".join(texts[version][span.start : span.stop])):
                places[word].add(at)
    return {word: at for word, at in places.items() if len(at) > 1 and word not in known}


def _is_text(version: Version) -> bool:
    return version.mode != "link" and len(version.data) <= _MOST_BYTES and b"\0" not in version.data
