"""All that a Python pilot's flight depends on outside its mission, and whether that has changed.

Each need is a way to find something, its name, and its digest or version. That is empty for what
was sought and was not there.

- A `file` or a `folder` is named from the pilot's own folder.
- A `module` is a file that Python's path leads to, and is named from there.
- A `package` is an installed distribution.
- What is `unseen` can be looked at only by running the pilot.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from lander_cli.controls.pilot_sources import (
    digest_of,
    file_of,
    files_of,
    is_foreign,
    scan,
    source_files,
    text_digest,
)
from lander_cli.errors import PilotError
from lander_cli.files import as_name, as_text, display_path

MAX_NEEDS = 10_000
Need = tuple[str, str, str]


class Needs:
    def __init__(self, spec: str) -> None:
        self._spec, self._pilot = spec, _whole(spec.rpartition(":")[0])
        self._files: dict[Path, str] = {}  # each digest is that at the first reading
        self._found: dict[tuple[str, str], str] = {}
        self.written: set[Path] = set()
        self.add_file(self._pilot)

    def add_file(self, path: Path) -> None:
        if not (path in self._files or path in self.written or path.is_dir()):
            self._files[path] = "" if is_foreign(str(path)) else digest_of(path)

    def add_folder(self, path: Path) -> None:
        if not is_foreign(f"{path}{os.sep}"):
            self._found.setdefault(("folder", self._name_of(path)), _listing(path))

    def add_unseen(self, what: str) -> None:
        self._found["unseen", what] = ""

    def add_code(self, imported: Iterable[str], path: Sequence[str]) -> None:
        """Add the modules and packages behind the pilot, whenever this process imported them.

        `imported` are the modules that are new since it was loaded, which no source need name.
        """
        folder = self._pilot.parent
        sources = {_whole(file): folder for file in source_files(self._spec)}  # each with its root
        roots: dict[str, Path | None] = {}

        def root_of(top: str) -> Path | None:
            if top not in roots:
                roots[top] = _root_of(top, [str(folder), *path])
            return roots[top]

        for name in imported:
            if os.path.isfile(own := file_of(sys.modules.get(name))) and not is_foreign(own):
                depth = name.count(".") + (Path(own).stem == "__init__")
                sources.setdefault(_whole(own), _whole(own).parents[depth])
                held = [
                    m.__name__ for m in vars(sys.modules[name]).values() if type(m) is ModuleType
                ]
                for each in (name, *held):
                    root_of(_top_of(each))
        for file in (waiting := list(sources)):
            self.add_file(file)
            modules, texts = scan(file, sources[file])
            # Compiled libraries open files unheard, so one that the source names counts as read.
            for named in (place / text for text in texts for place in (file.parent, Path.cwd())):
                if os.path.isfile(named):
                    self.add_file(_whole(named))
            for parts in modules:
                if (root := root_of(parts[0])) and not is_foreign(f"{root}{os.sep}"):
                    fresh = [each for each in files_of(root, parts) if each not in sources]
                    waiting += fresh
                    sources |= dict.fromkeys(fresh, root)
        self._add_libraries({top: root for top, root in roots.items() if root != folder})

    def listed(self) -> tuple[Need, ...]:
        files = {
            ("file", self._name_of(path)): digest
            for path, digest in self._files.items()
            if path == self._pilot
            or not (is_foreign(str(path)) or (path in self.written and not digest))
        }
        if len(files) + len(self._found) > MAX_NEEDS:
            cause = f"is over the limit of {MAX_NEEDS:,} files read in a flight"
            raise PilotError(cause, display_path(self._pilot), "Pack its data into fewer.")
        return tuple(sorted((*key, value) for key, value in (files | self._found).items()))

    def _add_libraries(self, roots: dict[str, Path | None]) -> None:
        for top, root in roots.items():
            if top in sys.stdlib_module_names or top.startswith(("lander_cli", "lander_pilot_")):
                continue
            if root is None:
                self._found["module", top] = ""
                continue
            self._found |= {("package", name): v for name, v in _packages(top, root).items()}
            if is_foreign(f"{root}{os.sep}") and not _packages(top, root):  # copied there by hand
                for file in files_of(root, (top,)):
                    self._found["module", file.relative_to(root).as_posix()] = digest_of(file)
            for file in [file for file in self._files if file.is_relative_to(root)]:
                name = file.relative_to(root).as_posix()
                if _top_of(name) == top and not is_foreign(str(file)):
                    self._found["module", as_text(name)] = self._files.pop(file)

    def _name_of(self, path: Path) -> str:
        """A path that shares no folder with the pilot does not move with its project."""
        near = path.parts[:2] == self._pilot.parts[:2]
        return as_text(Path(os.path.relpath(path, self._pilot.parent) if near else path).as_posix())


def need_today(how: str, name: str, spec: str, path: Sequence[str]) -> str:
    """Return a need's digest or version as it is now. Nothing is run."""
    name, folder = as_name(name), Path(spec.rpartition(":")[0]).parent
    if how == "package":
        return _version(name)
    if how == "module":
        root = _root_of(_top_of(name), [str(folder), *path])
        return "" if root is None else digest_of(root / name) if "." in name else "found"
    place = Path(os.path.normpath(folder / name))
    return _listing(place) if how == "folder" else digest_of(place) if how == "file" else ""


def _whole(path: str | Path) -> Path:
    return Path(os.path.abspath(path))


def _top_of(name: str) -> str:
    return re.split("[./]", name)[0]


def _root_of(top: str, path: Sequence[str]) -> Path | None:
    """Return the folder from which `import top` would load it."""
    others: list[Any] = sys.meta_path[
        sys.meta_path.index(PathFinder) + 1 :
    ]  # for editable installs
    for finder, where in [(PathFinder, path), *((other, None) for other in others)]:
        with suppress(ImportError, AttributeError, ValueError):
            if spec := finder.find_spec(top, where):
                places = [
                    *(spec.submodule_search_locations or ()),
                    spec.has_location and spec.origin,
                ]
                return next((_whole(place).parent for place in places if place), None)
    return None


def _listing(folder: Path) -> str:
    """Hash the names in a folder, but for those that lander and Python themselves put there."""
    try:
        names = sorted(as_text(path.name) for path in folder.iterdir())
    except OSError:
        return ""
    own = re.compile(r"\..*|__pycache__")
    flights = {f"{name[:-5]}.parquet" for name in names if name.endswith(".toml")}
    return text_digest("\n".join(n for n in names if not own.fullmatch(n) and n not in flights))


def _packages(top: str, root: Path) -> dict[str, str]:
    """Return the distributions that give a module, and those that they always require."""
    with suppress(OSError):
        return _installed(top, str(root), root.stat().st_mtime_ns)
    return {}


@cache
def _installed(top: str, root: str, _changed: int) -> dict[str, str]:
    # Most have their module's name, which saves reading every distribution's list of files.
    givers = list(metadata.distributions(name=top, path=[root])) or [
        each
        for each in metadata.distributions(path=[root])
        if any(_top_of(file.as_posix()) == top for file in each.files or ())
    ]
    for each in givers:
        for name in _always_required(each):
            with suppress(metadata.PackageNotFoundError):
                required = metadata.distribution(name)
                givers += [required] * all(required.name != known.name for known in givers)
    return {each.name: each.version for each in givers}


def _always_required(package: metadata.Distribution) -> Iterator[str]:
    return (re.split(r"[^\w.-]", line)[0] for line in package.requires or () if ";" not in line)


def _version(name: str) -> str:
    try:
        return metadata.version(name)
    except (metadata.PackageNotFoundError, ValueError):
        return ""
