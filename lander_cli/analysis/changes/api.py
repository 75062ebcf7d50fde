"""Holds the working tree against a revision, for `verify`."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from lander_cli.analysis.causes.api import diagnose
from lander_cli.analysis.causes.inquiry import compared_clue
from lander_cli.analysis.changes.blame import Guilt, guilty_hunks
from lander_cli.analysis.changes.builds import Broken, Builds, Compare, Hunks
from lander_cli.analysis.changes.change import Change, Effect, Found, Since
from lander_cli.analysis.changes.diff import Hunk, hunks_since, root_of
from lander_cli.analysis.changes.renames import renames_in
from lander_cli.analysis.changes.scratch import Scratch
from lander_cli.analysis.changes.search import Find, Search
from lander_cli.backends.backend import Backend
from lander_cli.backends.lines import Lines
from lander_cli.comparison.comparison import Comparison
from lander_cli.comparison.differences import FlownAgain
from lander_cli.errors import LanderError
from lander_cli.files import PathLike, reserved_path
from lander_cli.flight.discovery import label_of, mission_beside
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import as_flight
from lander_cli.flight.tolerance import Tolerance

_MOST_FOR_A_LAW = 8  # flights


@dataclass(frozen=True)
class Revision:
    """The diff from a revision to the working tree that holds a game or an engine."""

    ref: str
    root: Path
    hunks: tuple[Hunk, ...]
    game: Path | None  # its folder
    left_out: frozenset[Path]

    @classmethod
    def of(
        cls,
        ref: str,
        game: PathLike | None,
        watch: PathLike | None,
        corpus: Sequence[Flight | Path],
    ) -> "Revision":
        """The flights, their missions and the watch script stay as they are today."""
        folder = None if game is None else Path(game).resolve().parent
        root = root_of(folder or Path.cwd())
        flights = [path.resolve() for path in corpus if isinstance(path, Path)]
        ours = {
            *flights,
            *filter(None, map(mission_beside, flights)),
            Path(watch or root).resolve(),
        }
        return cls(ref, root, tuple(hunks_since(root, ref, ours)), folder, frozenset(flights))

    @contextmanager
    def copy(self) -> Iterator[Scratch]:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            yield Scratch(
                self.root,
                Path(folder).resolve() / (self.root.name or "root"),
                self.hunks,
                self.left_out,
            )

    def reach(self, hunk: Hunk, old: Lines, new: Lines) -> bool | None:
        """Whether a game ran any line of a hunk, in either build. None if it has no code."""
        verdicts = set()
        for version, span, lines in (
            (hunk.file.old, hunk.old, old),
            (hunk.file.new, hunk.new, new),
        ):
            if (
                self.game
                and version
                and (file := self.root / version.path).is_relative_to(self.game)
            ):
                name = file.relative_to(self.game).as_posix()
                verdicts.add(lines.ran(name, version.lines(), span))
        return True if True in verdicts else False if False in verdicts else None


def examine(
    revision: Revision,
    verified: Mapping[Flight | Path, Comparison],
    backend: Backend,
    compare: Compare,
    tolerance: Tolerance,
    search: float | None,
    keep: PathLike | None,
) -> Since:
    """`verified` has each flight's result on the working tree."""
    paths, unseen = _opened(verified, backend)
    failed = [flight for flight, source in paths.items() if not verified[source].passed]
    names = {flight: label_of(source) for flight, source in paths.items()}
    everything, old, new = frozenset(revision.hunks), Lines(), Lines()
    with ExitStack() as stack:
        builds = stack.enter_context(
            closing(Builds(stack.enter_context(revision.copy()), backend, compare))
        )
        slowest = 0.0
        for flight in paths:
            start, replay = time.monotonic(), builds.replay(frozenset(), flight, old)
            slowest = max(slowest, time.monotonic() - start)
            if not builds.alike(flight, replay):
                why = f": {replay.cause}" if isinstance(replay, Broken) else ""
                detail = f"{revision.ref} itself does not reproduce {names[flight]}{why}"
                return Since(_unknown(revision.hunks, detail), reproduced=False, detail=detail)
        builds.limit_time(5.0 + 5.0 * slowest)
        builds.rename(renames_in(revision.hunks), {flight: flight for flight in failed})
        for flight in paths if revision.game else failed:
            today = builds.replay(everything, flight, new)
            if not _agrees(today, verified[paths[flight]]):
                unseen = (
                    f"a copy of the working tree does not give what it gives on {names[flight]}"
                )
                return Since(_unknown(revision.hunks, unseen), detail=unseen)
        guilty = guilty_hunks(builds, revision.hunks, failed)
        changes = []
        for hunk in revision.hunks:
            change = Change(hunk.path, hunk.lines, "none", hunk.text)
            if hunk in guilty:
                change = _blamed(change, guilty[hunk], names, builds, tolerance)
            elif unseen:
                change = replace(change, effect="unknown", detail=unseen)
            elif revision.reach(hunk, old, new) is False:
                change = replace(change, effect="not_run")
            changes.append(change)
        changes.sort(
            key=lambda c: (get_args(Effect).index(c.effect), -len(c.flips), -len(c.flights))
        )
        since = Since(tuple(changes), detail=unseen)
        suspects = [hunk for hunk in revision.hunks if hunk not in guilty]
        if not (search and suspects):
            return since

        def reached(lines: Lines) -> Hunks:
            return frozenset(hunk for hunk in suspects if revision.reach(hunk, Lines(), lines))

        before = Builds(stack.enter_context(revision.copy()), backend, compare)
        before.limit_time(5.0 + 10.0 * slowest)
        searcher = Search(before, builds, suspects, reached, new)
        found = [_kept(find, names, compare, keep) for find in searcher.finds(list(paths), search)]
        return replace(since, found=tuple(found), tried=searcher.tried)


def _opened(
    verified: Mapping[Flight | Path, Comparison], backend: Backend
) -> tuple[dict[Flight, Flight | Path], str]:
    """Return the flights that can be tried, and why a hunk may have an effect beyond them."""
    flights, unseen = {}, ""
    for source, comparison in verified.items():
        with suppress(LanderError):
            flight = as_flight(source)
            if (
                backend.can_replay(flight.origin)
                and flight.replayable
                and not getattr(flight.origin, "doubt", None)
            ):
                flights[flight] = source
                continue
        if not comparison.passed:
            unseen = (
                unseen or f"{comparison.path} fails, and is no flight that hunks can be tried on"
            )
    return flights, unseen or ("" if flights else "there is no flight that hunks can be tried on")


def _agrees(today: Flight | Broken, verified: Comparison) -> bool:
    """An edited mission, or an engine that is not repeatable, leaves nothing to agree with."""
    if verified.status in ("stale", "unchecked") or verified.find(FlownAgain):
        return True
    return (
        verified.status == "error"
        if isinstance(today, Broken)
        else today.hash == verified.actual.hash
    )


def _unknown(hunks: Sequence[Hunk], detail: str) -> tuple[Change, ...]:
    return tuple(Change(h.path, h.lines, "unknown", h.text, detail=detail) for h in hunks)


def _blamed(
    change: Change, guilt: Guilt, names: Mapping[Flight, str], builds: Builds, tolerance: Tolerance
) -> Change:
    flown = {old: new for old, new in guilt.replays.items() if isinstance(new, Flight)}
    compared = {
        old: replace(builds.compare(old, new), path=names[old]) for old, new in flown.items()
    }
    flips = [old for old in guilt.replays if old not in compared or compared[old].flipped]
    examined = [
        (
            compared[old],
            compared_clue(compared[old], old, flown[old], compared[old].without_gaps(tolerance)),
        )
        for old in list(flown)[:_MOST_FOR_A_LAW]
    ]
    failures = (each.cause for each in guilt.replays.values() if isinstance(each, Broken))
    return replace(
        change,
        effect="flips" if flips else "drifts" if guilt.replays else "unknown",
        flights=tuple(sorted(map(names.__getitem__, guilt.replays))),
        flips=tuple(sorted(map(names.__getitem__, flips))),
        needs=tuple(sorted(hunk.name for hunk in guilt.needs)),
        causes=diagnose(examined)[2],
        detail=next(
            failures,
            "" if guilt.replays else "today's result needs it, but it shows only among all others",
        ),
    )


def _kept(
    find: Find, names: Mapping[Flight, str], compare: Compare, folder: PathLike | None
) -> Found:
    hunks = tuple(sorted(hunk.name for hunk in find.hunks))
    found = Found(None, names[find.source], hunks, find.old.outcome, None)
    if isinstance(find.new, Broken):
        found = replace(found, error=find.new.cause)
    else:
        first = compare(find.old, find.new).first_divergence
        found = replace(found, outcome=find.new.outcome, first_divergence=first)
    if folder is None:
        return found
    number = next(n for n in count(1) if not os.path.lexists(Path(folder, f"{n}.parquet")))
    with reserved_path(Path(folder, f"{number}.parquet")) as path:
        replace(find.old, mission=find.old.mission.model_copy(update={"name": path.stem})).save(
            path
        )
    return replace(found, path=str(path))
