"""Which lines of a game's source its replays have executed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from lander_cli.files import read_bytes

_SUFFIXES = {"browser": (".js", ".mjs", ".cjs"), "pygame": (".py",)}
_NO_CODE = re.compile(rb"[\s{}()\[\];,]*($|//|/\*|\*|#)")
_MOST_MEGABYTES = 20


class Lines:
    """Files are named from the game's folder, and lines are counted from 1."""

    def __init__(self) -> None:
        self._code: dict[str, set[int]] = defaultdict(set)
        self._run: dict[str, set[int]] = defaultdict(set)
        self._suffixes: tuple[str, ...] = ()

    def add(self, host: str, files: Mapping[str, Mapping[str, Sequence[int]]]) -> None:
        """Take what a host has measured: the `code` of each file it loaded, and what was `run`."""
        self._suffixes = _SUFFIXES[host]
        for name, lines in files.items():
            self._code[name].update(lines["code"])
            self._run[name].update(lines["run"])

    def pairs(self) -> set[tuple[str, int]]:
        return {(name, line) for name, lines in self._run.items() for line in lines}

    def ran(self, name: str, text: Sequence[bytes], span: range) -> bool | None:
        """Whether any of these lines, counted from 0, was executed. None if they hold no code."""
        code = self._code_of(name, text).intersection(line + 1 for line in span)
        return not code.isdisjoint(self._run.get(name, ())) if code else None

    def never_run(self, folder: Path) -> dict[str, tuple[int, ...]]:
        """Return those lines of each file, whether it was loaded or not."""
        missing = {}
        for name in sorted({*self._code, *self._sources_in(folder, folder)}):
            text = (
                []
                if name in self._code
                else read_bytes(folder / name, _MOST_MEGABYTES).split(b"\n")
            )
            missing[name] = tuple(sorted(self._code_of(name, text) - self._run.get(name, set())))
        return missing

    def _code_of(self, name: str, text: Sequence[bytes]) -> set[int]:
        if name in self._code or not name.endswith(self._suffixes):
            return self._code.get(name, set())
        return {at for at, line in enumerate(text, 1) if not _NO_CODE.match(line)}

    def _sources_in(self, folder: Path, root: Path) -> Iterator[str]:
        for path in folder.iterdir():
            if path.name.startswith(".") or path.name == "node_modules" or path.is_symlink():
                continue
            if path.is_dir() and not (path / "pyvenv.cfg").exists():
                yield from self._sources_in(path, root)
            elif path.suffix in self._suffixes:
                yield path.relative_to(root).as_posix()
