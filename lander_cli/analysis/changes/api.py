"""Holds the working tree against a revision, for `verify`."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from lander_cli.analysis.causes.api import diagnose
from lander_cli.analysis.causes.inquiry import compared_clue
from lander_cli.analysis.causes.sessions import followers
from lander_cli.analysis.changes.blame import Guilt, guilty_hunks, joint_flips
from lander_cli.analysis.changes.builds import Broken, Builds, Compare, Hunks
from lander_cli.analysis.changes.change import Change, Effect, Found, Since, Together
from lander_cli.analysis.changes.diff import Hunk, Version, hunks_since, root_of
from lander_cli.analysis.changes.quotes import quote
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
_MOST_FAILURES = 3  # of the old build on its first flights, before it is given up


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
        main = "" if game is None else Path(game).resolve().relative_to(root).as_posix()
        return cls(ref, root, tuple(hunks_since(root, ref, ours, main)), folder, frozenset(flights))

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
        verdicts = {
            _ran(old, self._old_game, self.root, hunk.file.old, hunk.old),
            _ran(new, self.game, self.root, hunk.file.new, hunk.new),
        }
        return True if True in verdicts else False if False in verdicts else None

    def not_run(self, hunk: Hunk, new: Lines) -> tuple[tuple[int, int], ...]:
        """Return the first and last of each stretch of a hunk's new lines that a game never ran."""
        ran = _ran(new, self.game, self.root, version := hunk.file.new, hunk.new)
        if not (ran and version and self.game):
            return (hunk.lines,) if ran is False else ()
        name, text = (self.root / version.path).relative_to(self.game).as_posix(), version.lines()
        code = {at + 1: new.ran(name, text, range(at, at + 1)) for at in hunk.new}
        stretches = groupby((at for at in code if code[at] is not None), code.get)
        return tuple(((ats := list(each))[0], ats[-1]) for run, each in stretches if not run)

    @cached_property
    def _old_game(self) -> Path | None:
        was = next((hunk.file.old for hunk in self.hunks if hunk.file.main), None)
        return (self.root / was.path).parent if was else self.game


def _ran(
    lines: Lines, game: Path | None, root: Path, version: Version | None, span: range
) -> bool | None:
    if game and version and (file := root / version.path).is_relative_to(game):
        return lines.ran(file.relative_to(game).as_posix(), version.lines(), span)
    return None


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
        flown, differs, slowest = _at_revision(revision, builds, names, old, bool(search))
        if not flown:
            return _untried(revision.hunks, differs or unseen, search, reproduced=not differs)
        builds.limit_time(5.0 + 5.0 * slowest)
        builds.rename(renames_in(revision.hunks), {flight: flight for flight in failed})
        for flight in paths if revision.game else failed:
            today = builds.replay(everything, flight, new)
            if not _agrees(today, verified[paths[flight]]):
                unseen = (
                    f"a copy of the working tree does not give what it gives on {names[flight]}"
                )
                return _untried(revision.hunks, unseen, search, reproduced=not differs)
        guilty = {} if differs else guilty_hunks(builds, revision.hunks, failed)
        joint = joint_flips(builds, guilty, failed)
        unseen, changes = differs or unseen, {}
        for hunk in revision.hunks:
            change = Change(
                hunk.path, hunk.lines, "none", hunk.text, not_run=revision.not_run(hunk, new)
            )
            if hunk in guilty:
                change = _blamed(change, hunk, guilty[hunk], joint, names, builds, tolerance)
            elif revision.reach(hunk, old, new) is False and (differs or not unseen):
                change = replace(change, effect="not_run")
            elif unseen:
                change = replace(change, effect="unknown", detail=unseen)
            changes[hunk] = change
        since = Since(_worst_first(changes), reproduced=not differs, detail=unseen)
        if search and differs and revision.hunks:
            # The search is for what the stored inputs do not show.
            flown = [f for f in flown if builds.alike(f, builds.replay(frozenset(), f))]
            if not flown:
                error = f"a copy at {revision.ref} does not repeat its own flights"
                return replace(since, search_error=error)
            for hunk in (guilty := guilty_hunks(builds, revision.hunks, flown)):
                detail = "the stored inputs already show this, so the search leaves it out"
                text = quote(
                    builds, hunk, guilty[hunk].needs, next(iter(guilty[hunk].replays), None)
                )
                changes[hunk] = replace(changes[hunk], text=text, detail=detail)
        suspects = [hunk for hunk in revision.hunks if hunk not in guilty]
        if not (search and suspects):
            return replace(since, changes=_worst_first(changes))

        def reached(lines: Lines) -> Hunks:
            return frozenset(hunk for hunk in suspects if revision.reach(hunk, Lines(), lines))

        before = Builds(stack.enter_context(revision.copy()), backend, compare)
        before.limit_time(5.0 + 10.0 * slowest)
        searcher = Search(before, builds, suspects, reached, new)
        finds = list(searcher.finds(list(paths), search))
        for find in finds:
            for hunk in find.hunks:
                text = quote(builds, hunk, find.hunks - {hunk}, find.old)
                changes[hunk] = replace(changes[hunk], text=text)
        return replace(
            since,
            changes=_worst_first(changes),
            found=tuple(_kept(find, names, compare, keep) for find in finds),
            tried=searcher.tried,
            search_error="" if searcher.tried else "no flight could be varied in that time",
        )


def _at_revision(
    revision: Revision, builds: Builds, names: Mapping[Flight, str], lines: Lines, search: bool
) -> tuple[list[Flight], str, float]:
    """Return the old build's flights, how they are not the stored ones, and the slowest's time.

    It returns no flights if they are of no further use.
    """
    flown: list[Flight] = []
    differs, slowest = "", 0.0
    for tried, (flight, name) in enumerate(names.items(), 1):
        start, replay = time.monotonic(), builds.replay(frozenset(), flight, lines)
        slowest = max(slowest, time.monotonic() - start)
        if isinstance(replay, Broken):
            differs = differs or f"a copy at {revision.ref} does not run {name}: {replay.cause}"
        else:
            flown.append(replay)
            if not (differs or builds.alike(flight, replay)):
                differs = f"a copy at {revision.ref} does not reproduce {name}"
        if (differs and not (search or revision.game)) or (tried >= _MOST_FAILURES and not flown):
            return [], differs, slowest
    return flown, differs, slowest


def _worst_first(changes: Mapping[Hunk, Change]) -> tuple[Change, ...]:
    def harm(change: Change) -> tuple[int, ...]:
        return get_args(Effect).index(change.effect), -len(change.flips), -len(change.flights)

    return tuple(sorted(changes.values(), key=harm))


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


def _untried(hunks: Sequence[Hunk], detail: str, search: float | None, reproduced: bool) -> Since:
    return Since(
        tuple(Change(h.path, h.lines, "unknown", h.text, detail=detail) for h in hunks),
        reproduced=reproduced,
        detail=detail,
        measured=False,
        search_error=detail if search and hunks else "",
    )


def _blamed(
    change: Change,
    hunk: Hunk,
    guilt: Guilt,
    joint: Mapping[Hunks, Sequence[Flight]],
    names: Mapping[Flight, str],
    builds: Builds,
    tolerance: Tolerance,
) -> Change:
    def named(flights: Iterable[Flight]) -> tuple[str, ...]:
        return tuple(sorted(map(names.__getitem__, flights)))

    flips = [f for f, new in guilt.replays.items() if builds.flipped(guilt.without[f], new)]
    changed = list(guilt.replays)
    later = [changed[at] for at in followers(changed)]
    own = {flight: new for flight, new in guilt.replays.items() if flight not in later}
    flown = [(f, new) for f, new in own.items() if isinstance(new, Flight)]
    examined = []
    for flight, new in flown[:_MOST_FOR_A_LAW]:
        compared = replace(builds.compare(old := guilt.without[flight], new), path=names[flight])
        clue = compared_clue(compared, old, new, compared.without_gaps(tolerance))
        examined.append((compared, clue))
    together = tuple(
        Together(tuple(sorted(each.name for each in hunks)), named(flights))
        for hunks, flights in joint.items()
        if hunk in hunks
    )
    failures = (each.cause for each in own.values() if isinstance(each, Broken))
    return replace(
        change,
        effect="flips" if flips or together else "drifts" if guilt.replays else "unknown",
        text=quote(builds, hunk, guilt.needs, next(iter(flips or guilt.replays), None)),
        flights=named(guilt.replays),
        flips=named(flips),
        undoes=named(f for f in flips if not builds.flipped(f, guilt.replays[f])),
        together=together,
        breaks=named(f for f, new in guilt.replays.items() if isinstance(new, Broken)),
        later=named(later),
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
