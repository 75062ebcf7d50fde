"""The files that make up a Python pilot. They are found and hashed without running any."""

import ast
import hashlib
import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from lander_cli.errors import LanderError
from lander_cli.files import as_text, display_path, read_bytes

MAX_MODULES = 1000


def source_digest(spec: str) -> str:
    """Hash the file of the pilot FILE.py:NAME, to tell later whether it was edited."""
    return _digest(Path(spec.rpartition(":")[0]))


def import_digests(spec: str) -> tuple[tuple[str, str], ...]:
    """Return the name and hash of each module that the pilot imports from its own folder."""
    pilot, *modules = source_files(spec)
    names = (as_text(path.relative_to(pilot.parent).as_posix()) for path in modules)
    return tuple(sorted(zip(names, map(_digest, modules), strict=True)))


def source_files(spec: str) -> list[Path]:
    """Return the pilot's file, and then the modules beside it that it imports, however deeply."""
    files = [pilot := Path(spec.rpartition(":")[0])]
    for file in files:
        package = file.parent.relative_to(pilot.parent).parts
        for name in _imported_names(read_bytes(file), package):
            for path in _files_of(pilot.parent, name):
                if path not in files and os.path.isfile(path):
                    files.append(path)
        if len(files) > MAX_MODULES:
            cause = f"is over the limit of {MAX_MODULES:,} modules imported from its folder"
            raise LanderError(cause, display_path(pilot), "Install its libraries elsewhere.")
    return files


@lru_cache(maxsize=256)
def _imported_names(source: bytes, package: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Return each name that may be a module, as its parts. `package` anchors relative imports."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):  # running it will say what is wrong
        return []
    names = []
    for node in nodes:
        match node:
            case ast.Import(names=aliases):
                names += [alias.name for alias in aliases]
            case ast.ImportFrom(module=module, names=aliases, level=level):
                above = package[: max(len(package) + 1 - level, 0)] if level else ()
                names += [".".join([*above, module or "", alias.name]) for alias in aliases]
            case ast.Call(func=function, args=[ast.Constant(value=str(name)), *_]):
                called = getattr(function, "attr", getattr(function, "id", ""))
                names += [name] if called in ("import_module", "__import__") else []
    return [tuple(part for part in name.split(".") if part.isidentifier()) for name in names]


def _files_of(folder: Path, name: tuple[str, ...]) -> Iterator[Path]:
    """Yield the files that importing `a.b` could run: those of `a`, and then those of `a.b`."""
    for part in name:
        folder /= part
        yield folder / "__init__.py"
        yield folder.with_suffix(".py")


def _digest(path: Path) -> str:
    return hashlib.sha256(read_bytes(path).replace(b"\r\n", b"\n")).hexdigest()
