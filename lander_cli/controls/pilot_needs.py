"""All that a Python pilot's flight depends on outside its mission, and whether that has changed.

Each need is a way to find something, its name, and its digest or version. That is empty for what
was sought and was not there.

- A `file`, or the `matches` of a pattern, are named from the pilot's folder if they move with it.
- A `module` is a file that Python's path leads to, and is named from there.
- A `package` is an installed distribution, and a `variable` one of the environment.
- What is `unseen` can be looked at only by running the pilot.
"""

import glob
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import ModuleType

from lander_cli.controls.pilot_packages import packages_behind, root_of, top_of, version_of
from lander_cli.controls.pilot_sources import (
    digest_of,
    file_of,
    files_of,
    is_foreign,
    scan,
    source_files,
    text_digest,
    whole,
)
from lander_cli.errors import PilotError
from lander_cli.files import as_name, as_text, display_path, repository_of

MAX_NEEDS = 10_000
Need = tuple[str, str, str]
_DEEPEST_SPELT = 4  # parts of a path that the source gives one by one
_outputs: set[Path] = set()  # of any pilot here: a log is opened once, and written in every flight


class Needs:
    def __init__(self, spec: str) -> None:
        self._spec, self._pilot = spec, whole(spec.rpartition(":")[0])
        self._files: dict[Path, str] = {}  # each digest is that at the first look
        self._opened: set[Path] = set()  # the others were only looked for
        self._written: dict[Path, bool] = {}  # and whether any writing was an append
        self._patterns: dict[Path, str] = {}
        self._found: dict[tuple[str, str], str] = {}
        self._texts: set[str] = set()  # in its source
        self._environment = dict(os.environ)
        self._files[self._pilot] = digest_of(self._pilot)

    def add_file(self, path: Path, opened: bool = True) -> None:
        if is_foreign(str(path)) or path in self._written or path.is_dir():
            return
        self._opened.update([path] * opened)
        if path not in self._files:
            self._files[path] = digest_of(path)

    def add_output(self, path: Path, appended: bool) -> None:
        self._written[path] = appended or self._written.get(path, False)
        _outputs.add(path)

    def add_matches(self, pattern: Path) -> None:
        if not (is_foreign(str(pattern)) or pattern in self._patterns):
            self._patterns[pattern] = _matches(pattern)

    def add_unseen(self, what: str) -> None:
        self._found["unseen", what] = ""

    def add_code(self, imported: Iterable[str], path: Sequence[str], added: Sequence[str]) -> None:
        """Add the modules and packages behind the pilot, whenever this process imported them.

        `imported` are the modules that are new since it was loaded, which no source need name.
        `path` is Python's own, and `added` what the pilot put on it.
        """
        folder = self._pilot.parent
        sources = {
            file: file.parent
            for file, digest in self._files.items()
            if digest and file.suffix == ".py"
        }
        sources |= {whole(file): folder for file in source_files(self._spec)}  # each with its root
        roots: dict[str, Path | None] = {}

        def root(top: str) -> Path | None:
            if top not in roots:
                roots[top] = root_of(top, [str(folder), *path])
            return roots[top]

        for name in imported:
            if os.path.isfile(own := file_of(sys.modules.get(name))) and not is_foreign(own):
                sources[whole(own)] = whole(own).parents[
                    name.count(".") + (Path(own).stem == "__init__")
                ]
                held = [
                    m.__name__ for m in vars(sys.modules[name]).values() if type(m) is ModuleType
                ]
                for each in (name, *held):
                    root(top_of(each))
        for file in (waiting := list(sources)):
            self.add_file(file)
            modules, texts, variables = scan(file, sources[file])
            self._texts.update(texts)
            self._found |= {
                ("variable", name): _variable(name, self._environment) for name in variables
            }
            for parts in modules:
                if (place := root(parts[0])) and not is_foreign(f"{place}{os.sep}"):
                    fresh = [each for each in files_of(place, parts) if each not in sources]
                    waiting += fresh
                    sources |= dict.fromkeys(fresh, place)
        for top, place in roots.items():
            if place != folder and not (
                top in sys.stdlib_module_names or top.startswith(("lander_cli", "lander_pilot_"))
            ):
                self._add_library(top, place, added)
        if any(how == "package" and name != "numpy" for how, name in self._found):
            self._add_spelt({file.parent for file in sources})

    def listed(self) -> tuple[Need, ...]:
        found = self._found | {("matches", self._name_of(k)): v for k, v in self._patterns.items()}
        for path, digest in self._files.items():
            # What it missed and then wrote whole, it reads the next time: that is a cache.
            if not digest and self._written.get(path) is False and (written := digest_of(path)):
                found["file", self._name_of(path)] = written
            elif path not in _outputs or (digest and path in self._opened):
                found["file", self._name_of(path)] = digest
        if len(found) > MAX_NEEDS:
            cause = f"is over the limit of {MAX_NEEDS:,} files read in a flight"
            raise PilotError(cause, display_path(self._pilot), "Pack its data into fewer.")
        return tuple(sorted((how, name, value) for (how, name), value in found.items()))

    def _add_library(self, top: str, root: Path | None, added: Sequence[str]) -> None:
        if root is None:
            self._found["module", top] = ""
            for entry in added:
                self.add_file(whole(entry) / f"{top}.py")
                self.add_file(whole(entry) / top / "__init__.py")
            return
        packages = packages_behind(top, root)
        self._found |= {("package", name): version for name, version in packages.items()}
        # One that was copied among the installed packages by hand has no version.
        files = {file: digest_of(file) for file in files_of(root, (top,)) if not packages}
        for file in [file for file in self._files if file.is_relative_to(root)]:
            if top_of(file.relative_to(root).as_posix()) == top and self._files[file]:
                files[file] = self._files.pop(file)
        self._found |= {
            ("module", as_text(k.relative_to(root).as_posix())): v for k, v in files.items()
        }

    def _add_spelt(self, folders: set[Path]) -> None:
        """A compiled library opens files unheard, so one that the source spells counts as read."""
        places = {Path.cwd(), *folders, *(up for folder in folders for up in folder.parents[:2])}
        for _ in range(_DEEPEST_SPELT):
            named = {whole(place / text) for place in places for text in self._texts}
            for path in (path for path in named if os.path.isfile(path) and path.suffix != ".log"):
                self.add_file(path, opened=False)
            places = {
                path for path in named - places if os.path.isdir(path) and path != path.parent
            }

    def _name_of(self, path: Path) -> str:
        """A path moves with the pilot if it lies in its project, and the source does not fix it."""
        folder = self._pilot.parent
        project = repository_of(folder) or folder.parent.parent
        fixed = any(
            Path(text).is_absolute() and len(text) > 1 and path.is_relative_to(text)
            for text in self._texts
        )
        if path == self._pilot or (path.is_relative_to(project) and not fixed):
            path = Path(os.path.relpath(path, folder))
        elif path.is_relative_to(home := Path.home()):
            path = "~" / path.relative_to(home)
        return as_text(path.as_posix())


def need_today(how: str, name: str, spec: str, path: Sequence[str]) -> str:
    """Return a need's digest or version as it is now. Nothing is run."""
    name, folder = as_name(name), Path(spec.rpartition(":")[0]).parent
    place = Path.home() / name[2:] if name.startswith("~/") else whole(folder / name)
    match how:
        case "package":
            return version_of(name)
        case "variable":
            return _variable(name, dict(os.environ))
        case "module":
            root = root_of(top_of(name), [str(folder), *path])
            return "" if root is None else digest_of(root / name) if "." in name else "found"
        case "matches":
            return _matches(place)
    return digest_of(place)


def _variable(name: str, environment: dict[str, str]) -> str:
    """Only part of a digest is kept, since the value may be a secret."""
    return text_digest(as_text(f"{name}={environment[name]}"))[:8] if name in environment else ""


def _matches(pattern: Path) -> str:
    """Hash the names that match, but for those that lander and Python themselves put there."""
    root = next((folder for folder in pattern.parents if folder.is_dir()), pattern.parent)
    names = glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    own = (
        name
        for name in names
        if "__pycache__" in name
        or (name.endswith(".parquet") and (root / name).with_suffix(".toml").exists())
    )
    return text_digest(
        "\n".join(sorted(as_text(Path(name).as_posix()) for name in set(names) - set(own)))
    )
