"""Where Python would find a module, and which installed distributions give it. Nothing is run."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from lander_cli.controls.pilot_sources import whole


def top_of(name: str) -> str:
    """Return the first part of a dotted name, or of a module's path."""
    return re.split("[./]", name)[0]


def root_of(top: str, path: Sequence[str]) -> Path | None:
    """Return the folder from which `import top` would load it."""
    # The finders after Python's own are those of editable installs.
    others: list[Any] = sys.meta_path[sys.meta_path.index(PathFinder) + 1 :]
    for finder, where in [(PathFinder, path), *((other, None) for other in others)]:
        with suppress(ImportError, AttributeError, ValueError):
            if spec := finder.find_spec(top, where):
                places = [
                    *(spec.submodule_search_locations or ()),
                    spec.has_location and spec.origin,
                ]
                return next((whole(place).parent for place in places if place), None)
    return None


def packages_behind(top: str, root: Path) -> dict[str, str]:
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
        if any(top_of(file.as_posix()) == top for file in each.files or ())
    ]
    for each in givers:
        for name in _always_required(each):
            with suppress(metadata.PackageNotFoundError):
                required = metadata.distribution(name)
                givers += [required] * all(required.name != known.name for known in givers)
    return {each.name: each.version for each in givers}


def _always_required(package: metadata.Distribution) -> Iterator[str]:
    return (re.split(r"[^\w.-]", line)[0] for line in package.requires or () if ";" not in line)


def version_of(name: str) -> str:
    try:
        return metadata.version(name)
    except (metadata.PackageNotFoundError, ValueError):
        return ""
