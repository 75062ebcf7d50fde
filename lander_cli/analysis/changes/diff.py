"""The hunks between a git revision and the working tree. Nothing here writes to the repository."""

import os
import re
import subprocess
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from lander_cli.analysis.changes.change import name_of
from lander_cli.errors import LanderError, quoted
from lander_cli.files import as_text, read_bytes

MAX_HUNKS, MAX_MEGABYTES = 2000, 100  # of a diff; of one of its files
_HEADER = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_LINK, _PROGRAM, _MODULE = "120000", "100755", "160000"
_ALIKE = 0.5  # the share of its lines that a renamed file keeps


class Version(NamedTuple):
    """A file on one side. Its `data` is a link's target, if it is one."""

    path: str
    data: bytes
    mode: Literal["file", "program", "link"]

    def lines(self) -> list[bytes]:
        return BytesIO(self.data).readlines()


@dataclass(frozen=True, eq=False)
class ChangedFile:
    old: Version | None
    new: Version | None
    main: bool = False  # whether it is the game's main file, and has been renamed


@dataclass(frozen=True, eq=False)
class Hunk:
    """Some lines of a file, counted from 0; or all of it; or its name and mode."""

    file: ChangedFile
    what: Literal["lines", "whole", "name"]
    old: range
    new: range
    also: tuple["Hunk", ...] = ()  # the names of the files that move with the game's main file

    @property
    def path(self) -> str:
        return as_text(_path_of(self.file))

    @property
    def lines(self) -> tuple[int, int]:
        """The first and last in the working tree; or, if all were removed, the one before."""
        return (self.new.start + 1, self.new.stop) if self.new else (max(self.new.start, 1),) * 2

    @property
    def name(self) -> str:
        return name_of(self.path, self.lines)

    @property
    def text(self) -> str:
        old, new = self.file.old, self.file.new
        if not (old and new):
            return "a new file" if new else "the file is removed"
        if self.what != "lines":
            renamed = (
                f"renamed from {as_text(old.path)}" if old.path != new.path else "another mode"
            )
            return renamed if self.what == "name" else "other contents"
        before, after = (
            old.lines()[self.old.start : self.old.stop],
            new.lines()[self.new.start : self.new.stop],
        )
        known = {line.strip() for line in before}
        shown = [line for line in after if line.strip() not in {b"", *known}] or after or before
        line = next((line for line in shown if line.strip()), b"").decode(errors="replace")
        return "removed: " * (not after) + " ".join(line.split())[:200]


def git(root: Path, *words: str, statuses: Collection[int] = (0,)) -> bytes:
    # Git would otherwise refresh the index as it reads it.
    line = ["git", "--no-optional-locks", "-c", "diff.autoRefreshIndex=false", *words]
    try:
        done = subprocess.run(line, cwd=root, capture_output=True, stdin=subprocess.DEVNULL)
    except OSError as error:
        raise LanderError(f"needs git ({error.strerror})", "--since", "Install it.") from None
    if done.returncode not in statuses:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise LanderError(
            f"git says: {said}", "--since", "The game or the engine must be in a repository."
        )
    return done.stdout


def listed(root: Path, *words: str) -> list[str]:
    return [os.fsdecode(name) for name in git(root, *words).split(b"\0") if name]


def root_of(folder: Path) -> Path:
    return Path(os.fsdecode(git(folder, "rev-parse", "--show-toplevel").rstrip(b"\r\n"))).resolve()


def hunks_since(root: Path, ref: str, left_out: Collection[Path], main: str = "") -> list[Hunk]:
    """Return the hunks in the order of their files. `main` is the path of a game's main file."""
    asked = "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}"
    if not (commit := git(root, *asked, statuses=(0, 1)).decode().strip()):
        remedy = "Name a branch, a tag or a commit. In CI, fetch it first: a checkout has only one."
        raise LanderError(f"{quoted(ref)} is not a revision of this repository", "--since", remedy)
    fields = listed(root, "diff", "--raw", "-z", "--no-renames", "--no-relative", commit, "--")
    modes = dict.fromkeys(
        listed(root, "ls-files", "-z", "--others", "--exclude-standard"), "000000"
    )
    modes |= {path: about[1:7] for about, path in zip(fields[::2], fields[1::2], strict=True)}
    folders = {path.parent for path in left_out if path.suffix == ".parquet"}
    files = [
        ChangedFile(_at(root, commit, path, mode), _today(root, path))
        for path, mode in sorted(modes.items())
        if root / path not in left_out and mode != _MODULE and "__pycache__/" not in path
        if not (path.endswith(".parquet") and (root / path).parent in folders)  # a removed flight
    ]
    moved = _moved(files, main)
    taken = {version.path for file in moved for version in (file.old, file.new) if version}
    rest = _with_renames([file for file in files if _path_of(file) not in taken])
    files = sorted((*moved, *rest), key=_path_of)
    hunks = [hunk for file in files if file.old != file.new for hunk in _hunks_of(file)]
    # No build runs with half of a folder moved, so all of that is one hunk.
    also = tuple(h for h in hunks if h.what == "name" and h.file in moved[1:])
    hunks = [
        replace(hunk, also=also) if hunk.file.main and hunk.what == "name" else hunk
        for hunk in hunks
        if hunk not in also
    ]
    if len(hunks) > MAX_HUNKS:
        cause = f"the diff is over the limit of {MAX_HUNKS:,} hunks"
        raise LanderError(
            cause, "--since", "Name a nearer revision, or let git ignore what is built."
        )
    return hunks


def _at(root: Path, commit: str, path: str, mode: str) -> Version | None:
    if mode == "000000":
        return None
    # The filters give the line endings that a checkout would have.
    data = git(root, "cat-file", "blob" if mode == _LINK else "--filters", f"{commit}:{path}")
    runs = mode == _PROGRAM and os.name == "posix"
    return Version(path, data, "link" if mode == _LINK else "program" if runs else "file")


def _today(root: Path, path: str) -> Version | None:
    if (file := root / path).is_symlink():
        return Version(path, os.fsencode(file.readlink()), "link")
    if not file.is_file():
        return None
    runs = os.name == "posix" and file.stat().st_mode & 0o100
    return Version(path, read_bytes(file, MAX_MEGABYTES), "program" if runs else "file")


def _path_of(file: ChangedFile) -> str:
    return next((version.path for version in (file.new, file.old) if version), "")


def _share(a: set[bytes], b: set[bytes]) -> float:
    return len(a & b) / max(len(a), len(b), 1)


def _moved(files: list[ChangedFile], main: str) -> list[ChangedFile]:
    """Return a game's main file if it is renamed, and then the files that moved with it."""
    added = {PurePosixPath(f.new.path): f.new for f in files if f.new and not f.old}
    removed = {PurePosixPath(f.old.path): f.old for f in files if f.old and not f.new}
    today = PurePosixPath(main)
    if today not in added or not (alike := [p for p in removed if p.suffix == today.suffix]):
        return []
    lines = set(added[today].lines())
    was = max(alike, key=lambda p: _share(lines, set(removed[p].lines())) + (p.name == today.name))
    moved = [ChangedFile(removed.pop(was), added.pop(today), main=True)]
    for path, new in added.items():
        if path.is_relative_to(today.parent) and (
            old := removed.get(was.parent / path.relative_to(today.parent))
        ):
            moved.append(ChangedFile(old, new))
    return moved


def _with_renames(files: list[ChangedFile]) -> Iterator[ChangedFile]:
    """Git itself pairs only files that are in its index."""
    removed = {file.old: set(file.old.lines()) for file in files if file.old and not file.new}
    for file in (file for file in files if file.new):
        if file.new and not file.old and removed:
            lines = set(file.new.lines())
            shares = {old: _share(lines, each) for old, each in removed.items()}
            if shares[old := max(shares, key=shares.__getitem__)] >= _ALIKE:
                del removed[old]
                file = ChangedFile(old, file.new)
        yield file
    yield from (ChangedFile(old, None) for old in removed)


def _hunks_of(file: ChangedFile) -> Iterator[Hunk]:
    old, new = file.old, file.new
    if not (old and new) or any(side.mode == "link" or b"\0" in side.data for side in (old, new)):
        spans = (
            range(len(side.lines()) if side and b"\0" not in side.data else 0)
            for side in (old, new)
        )
        if old and new and old.path != new.path:
            yield Hunk(file, "name", range(0), range(0))
        if not (old and new) or (old.data, old.mode) != (new.data, new.mode):
            yield Hunk(file, "whole", next(spans), next(spans))
        return
    if (old.path, old.mode) != (new.path, new.mode):
        yield Hunk(file, "name", range(0), range(0))
    if old.data == new.data:
        return
    with TemporaryDirectory() as folder:
        Path(folder, "a").write_bytes(old.data)
        Path(folder, "b").write_bytes(new.data)
        plain = "--no-color", "--no-ext-diff", "--no-textconv", "--text", "--inter-hunk-context=0"
        words = "-c", "core.autocrlf=false", "diff", "--no-index", "-U0", *plain, "a", "b"
        for header in _HEADER.findall(git(Path(folder), *words, statuses=(0, 1))):
            yield Hunk(file, "lines", _span(*header[:2]), _span(*header[2:]))


def _span(first: bytes, count: bytes) -> range:
    """Git names the line before a span that has none."""
    size = int(count or 1)
    return range(start := int(first) - (size > 0), start + size)


def version_with(file: ChangedFile, hunks: Collection[Hunk]) -> Version | None:
    """Return a file with only these of its hunks."""
    if not (hunks and file.old and file.new):
        return file.new if hunks else file.old
    named = file.new if any(hunk.what == "name" for hunk in hunks) else file.old
    if any(hunk.what == "whole" for hunk in hunks):
        return file.new._replace(path=named.path)
    lines, added = file.old.lines(), file.new.lines()
    for hunk in sorted(hunks, key=lambda each: (-each.old.start, -each.old.stop, -each.new.start)):
        lines[hunk.old.start : hunk.old.stop] = added[hunk.new.start : hunk.new.stop]
    return named._replace(data=b"".join(lines))
