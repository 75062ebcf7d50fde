"""The files that make up a Python pilot. They are found and hashed without running any."""

import ast
import hashlib
import os
import re
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from lander_cli.errors import LanderError
from lander_cli.files import as_text, display_path, read_bytes

MAX_MODULES = 1000
_HELD_BYTES = 10_000_000  # a larger file is hashed in parts, and only again once it has changed
_LONGEST_PATH = 200
_READS_VARIABLE = re.compile(
    r"""(?:(?:getenv\(|environ\.get\(|environ\[)\s*["']"""
    r"""|["'](?=\w+["'] (?:not )?in [\w.]*environ))(\w+)["']"""
)
_SETS_VARIABLE = re.compile(r"""environ(?:\.setdefault\(|\[(?=\S+\] *=[^=]))["'](\w+)""")
_NOT_A_PILOTS = tuple(
    os.path.join(folder, "")  # noqa: PTH118
    for folder in (
        sysconfig.get_path("stdlib"),
        Path(__file__).parent.parent,
        "/dev",
        "/proc",
        "/sys",
    )
)


class Scan(NamedTuple):
    modules: list[tuple[str, ...]]  # each name that may be a module, as its parts
    texts: list[str]  # the strings that may be a path, or part of one
    variables: set[str]  # those of the environment that it reads, and does not set


def is_foreign(file: str) -> bool:
    """Whether a file is the system's, Python's, lander's or an installed package's."""
    return file.startswith(_NOT_A_PILOTS) or bool(
        re.search(r"[/\\](site|dist)-packages[/\\]", file)
    )


def whole(path: str | Path) -> Path:
    return Path(os.path.abspath(path))


def file_of(module: object) -> str:
    """Return a module's file, or "", without waking one that loads lazily."""
    return str(vars(module).get("__file__") or "") if isinstance(module, ModuleType) else ""


def source_digest(spec: str) -> str:
    """Hash the file of the pilot FILE.py:NAME, to tell later whether it was edited."""
    return _digest(read_bytes(spec.rpartition(":")[0]))


def import_digests(spec: str) -> tuple[tuple[str, str], ...]:
    """Return the name and hash of each module that the pilot imports from its own folder."""
    pilot, *modules = source_files(spec)
    names = (as_text(path.relative_to(pilot.parent).as_posix()) for path in modules)
    return tuple(sorted(zip(names, map(digest_of, modules), strict=True)))


def source_files(spec: str) -> list[Path]:
    """Return the pilot's file, and then the modules beside it that it imports, however deeply."""
    files = [pilot := Path(spec.rpartition(":")[0])]
    for file in files:
        for name in scan(file, pilot.parent).modules:
            files += [path for path in files_of(pilot.parent, name) if path not in files]
        if len(files) > MAX_MODULES:
            cause = f"is over the limit of {MAX_MODULES:,} modules imported from its folder"
            raise LanderError(cause, display_path(pilot), "Install its libraries elsewhere.")
    return files


def reads_nothing(spec: str) -> bool:
    """Whether the pilot's source shows that it needs nothing but itself and its neighbours."""
    folder = (files := source_files(spec))[0].parent
    names = [name for file in files for name in scan(file, folder).modules]
    own = all(name[0] == "math" or any(files_of(folder, name)) for name in names)
    return own and not any(b"open" in read_bytes(file) for file in files)


def scan(file: Path, root: Path) -> Scan:
    """`root` is the folder from which the file's package is imported."""
    if file.suffix in (".so", ".pyd"):
        return Scan([], [], set())
    return _scanned(read_bytes(file), file.parent.relative_to(root).parts)


@lru_cache(maxsize=256)
def _scanned(source: bytes, package: tuple[str, ...]) -> Scan:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):  # running it will say what is wrong
        return Scan([], [], set())
    names, texts = [], []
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
            case ast.Constant(value=str(text)) if 0 < len(text) <= _LONGEST_PATH:
                texts += [text] * ("\0" not in text)
    parts = (tuple(part for part in name.split(".") if part.isidentifier()) for name in names)
    text = source.decode(errors="replace")
    variables = set(_READS_VARIABLE.findall(text)) - set(_SETS_VARIABLE.findall(text))
    return Scan(list(filter(None, parts)), texts, variables)


def files_of(folder: Path, name: tuple[str, ...]) -> Iterator[Path]:
    """Yield the files that importing `a.b` would run: those of `a`, and then those of `a.b`."""
    for part in name:
        folder /= part
        yield from filter(os.path.isfile, (folder / "__init__.py", folder.with_suffix(".py")))


def digest_of(path: Path) -> str:
    """Hash a file, or return "" if there is none to read."""
    with suppress(OSError):
        if path.is_file():
            if (status := path.stat()).st_size <= _HELD_BYTES:
                return _digest(path.read_bytes())
            return _large_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return ""


def text_digest(text: str) -> str:
    return _digest(text.encode())


@lru_cache(maxsize=64)
def _large_digest(path: Path, *_status: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(data: bytes) -> str:
    """Git may change the line endings of a text."""
    return hashlib.sha256(data if b"\0" in data else data.replace(b"\r\n", b"\n")).hexdigest()
