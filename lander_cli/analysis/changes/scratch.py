"""A copy of the working tree, in which any of a diff's hunks can be undone."""

import os
import shutil
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from lander_cli.analysis.changes.diff import ChangedFile, Hunk, Version, listed, version_with
from lander_cli.analysis.changes.renames import Renames, renamed
from lander_cli.errors import LanderError

MAX_MEGABYTES, MAX_IGNORED_MEGABYTES = 2000, 200
_NEVER = (".git", "__pycache__")


class Scratch:
    def __init__(
        self, root: Path, folder: Path, hunks: Sequence[Hunk], left_out: Collection[Path]
    ) -> None:
        """`folder` becomes the copy, with every hunk."""
        self.root, self.folder = root, folder
        self._hunks: dict[ChangedFile, list[Hunk]] = defaultdict(list)
        self.admit(hunks)
        self._present = {file: file.new for file in self._hunks}
        try:
            self._copy(left_out)
        except OSError as error:
            cause = f"cannot hold a copy of the repository ({error})"
            raise LanderError(
                cause, "the temporary folder", "Point TMPDIR at free space."
            ) from None

    def hold(self, applied: Collection[Hunk], renames: Renames | None = None) -> None:
        """Leave only these hunks in it. A file that changes gets a new time, for a build to see."""
        applied = {each for hunk in applied for each in (hunk, *hunk.also)}
        wanted = {
            file: renamed(version_with(file, [h for h in hunks if h in applied]), renames or {})
            for file, hunks in self._hunks.items()
        }
        changed = [file for file in wanted if wanted[file] != self._present[file]]
        for present in filter(None, map(self._present.get, changed)):
            self._inside(present).unlink(missing_ok=True)
        for version in filter(None, map(wanted.get, changed)):
            self._write(version)
        self._present = wanted

    def admit(self, hunks: Sequence[Hunk]) -> None:
        """Let it hold these hunks, or these parts of one."""
        for each in (each for hunk in hunks for each in (hunk, *hunk.also)):
            self._hunks[each.file].append(each)

    @property
    def main(self) -> str | None:
        """The path that the game's main file has now, if the diff renames it."""
        return next((now.path for file, now in self._present.items() if file.main and now), None)

    def _inside(self, version: Version) -> Path:
        """No link may lead a write out of the copy."""
        path = self.folder / version.path
        if not path.parent.resolve().is_relative_to(self.folder):
            raise LanderError(
                "lies behind a link", version.path, "Name a revision in which it does not."
            )
        return path

    def _write(self, version: Version) -> None:
        path = self._inside(version)
        try:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            if version.mode == "link":
                path.symlink_to(os.fsdecode(version.data))
            else:
                path.write_bytes(version.data)
                path.chmod(0o755 if version.mode == "program" else 0o644)
        except OSError as error:
            raise LanderError(f"cannot be put back ({error.strerror})", version.path) from None

    def _copy(self, left_out: Collection[Path]) -> None:
        """Installed packages are linked. What else git ignores is copied, unless it is large."""
        self.folder.mkdir(parents=True)
        asked = "ls-files", "-z", "--others", "--exclude-standard"
        own = listed(self.root, *asked, "--cached")
        room = MAX_MEGABYTES * 10**6
        for path in (self.root / name for name in own):
            if path not in left_out and (room := room - self._take(path, room)) < 0:
                cause = f"the repository is over the limit of {MAX_MEGABYTES:,} MB"
                raise LanderError(cause, "--since", "Let git ignore what the game does not need.")
        room = MAX_IGNORED_MEGABYTES * 10**6
        for path in (
            self.root / name for name in listed(self.root, *asked, "--ignored", "--directory")
        ):
            if path not in left_out and (size := self._take(path, room)) <= room:
                room -= size
                self._take_back(path, size)

    def _take_back(self, path: Path, size: int) -> None:
        """What git ignores in a game's folder must be there under the folder's old name too."""
        for file in self._hunks:
            if file.main and file.old and file.new:
                was, now = ((self.root / side.path).parent for side in (file.old, file.new))
                if path.is_relative_to(now) and not was.is_relative_to(path):
                    self._take(path, size, was / path.relative_to(now))

    def _take(self, path: Path, room: int, place: Path | None = None) -> int:
        """Copy a file or a folder, if it fits. Return its size, or more than `room`."""
        copy = self.folder / (place or path).relative_to(self.root)
        if not copy.parent.resolve().is_relative_to(self.folder):
            return 0
        if (
            not os.path.lexists(path)
            or os.path.lexists(copy)
            or any(p in _NEVER for p in copy.parts[len(self.folder.parts) :])
        ):
            return 0
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() and (path.name == "node_modules" or (path / "pyvenv.cfg").exists()):
            copy.symlink_to(path, target_is_directory=True)
            return 0
        if path.is_symlink() or path.is_file():
            if (size := path.lstat().st_size) <= room:
                shutil.copy2(path, copy, follow_symlinks=False)
            return size
        size = 0
        for each in path.rglob("*"):
            if (size := size + each.lstat().st_size) > room:
                return size
        if path.is_dir():
            shutil.copytree(path, copy, symlinks=True, ignore=shutil.ignore_patterns(*_NEVER))
        return size
