"""Reading users' files with clear errors, and writing ours atomically."""

import filecmp
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from math import inf
from pathlib import Path

from charset_normalizer import from_bytes

from lander_cli.errors import LanderError, report_out_of_memory

PathLike = str | os.PathLike[str]
MAX_MEGABYTES = 1000  # of any file that is read whole
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SECONDS_FOR_A_LOCK = 60


def display_path(path: PathLike) -> str:
    """Return a path as the user would type it: relative, if it lies below the working folder."""
    with suppress(ValueError, OSError):
        # pathlib is slow to say no, and a batch asks for every file.
        if os.path.normcase(path).startswith(os.path.normcase(here := os.getcwd())):  # noqa: PTH109
            return str(Path(path).relative_to(here))
    return str(path)


def as_text(name: str) -> str:
    """Return a file's name as text that can be stored, the same under any locale."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def as_name(text: str) -> str:
    """Convert a path that was written in a file. If the locale cannot encode it, use UTF-8."""
    try:
        os.fsencode(text)
    except UnicodeEncodeError:
        return os.fsdecode(text.encode(errors="replace"))
    return text


def read_bytes(path: PathLike, megabytes: int = MAX_MEGABYTES) -> bytes:
    """Return the whole file, refused unread if it is larger than `megabytes`."""
    most = megabytes * 1_000_000
    try:
        with Path(path).open("rb") as file, report_out_of_memory(display_path(path)):
            status = os.fstat(file.fileno())
            if stat.S_ISREG(status.st_mode) and status.st_size <= most:
                return file.read()
            # A pipe or a device has no size to ask for.
            if status.st_size <= most and len(data := file.read(most + 1)) <= most:
                return data
    except FileNotFoundError:
        raise LanderError("no such file", display_path(path), "Check the path.") from None
    except (OSError, ValueError) as error:
        raise LanderError(
            f"cannot be read ({_reason(error)})",
            display_path(path),
            "Name a file that you may read.",
        ) from None
    raise LanderError(
        f"is over the limit of {size_of(megabytes)}", display_path(path), "Use a smaller file."
    )


def size_of(megabytes: int) -> str:
    return f"{megabytes} MB" if megabytes % 1000 else f"{megabytes // 1000} GB"


def decode(data: bytes, where: str) -> str:
    """Decode UTF-8, or UTF-16 or UTF-32 with a byte order mark, or else Windows-1252."""
    # A sample of one character leaves the library nothing to guess from, so validity decides.
    text = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if text is None:
        raise LanderError("is not text in a known encoding", where, "Save it as UTF-8.")
    return str(text)


@contextmanager
def atomic_write(path: PathLike) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` once the block has succeeded.

    Whatever stops the block, `path` keeps its old content. The scratch name ends in `.part`, so
    one left by a killed process is never taken for a flight.
    """
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.part")
    try:
        if target.exists() and not target.is_file():
            raise LanderError(
                "is not an ordinary file", display_path(path), "Name a file to write."
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch(exist_ok=False)
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(OSError):
            scratch.chmod(stat.S_IMODE(target.stat().st_mode))
        scratch.replace(target)
    except OSError as error:
        raise LanderError(
            f"cannot be written ({_reason(error)})",
            display_path(path),
            "It is as it was. Check the folder's permissions and free space.",
        ) from None
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_bytes(path: PathLike, data: bytes | bytearray) -> None:
    with atomic_write(path) as scratch:
        scratch.write_bytes(data)


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Keep other commands from a file that the block reads and then writes."""
    from filelock import SoftFileLock  # which leaves no file behind

    target = Path(os.path.realpath(path))
    lock = target.with_name(f".{target.name[:40]}.lock")
    try:
        with SoftFileLock(lock, timeout=_SECONDS_FOR_A_LOCK):
            yield
    except OSError as error:
        remedy = f"It is as it was. If no other command is writing it, remove {display_path(lock)}."
        raise LanderError(
            f"cannot be locked ({_reason(error)})", display_path(path), remedy
        ) from None


def check_writable(path: PathLike) -> None:
    """Fail now as writing would, before work that could not be done again."""
    with suppress(_DryRun), atomic_write(path):
        raise _DryRun


class _DryRun(Exception):
    pass


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[object]) -> None:
    """Refuse an output that would replace another, or a file that the same command reads."""
    read = [path for path in inputs if isinstance(path, str | os.PathLike)]
    taken = set()
    for output in filter(None, outputs):
        if os.path.realpath(output) in taken:
            raise LanderError(
                "is named for two outputs", display_path(output), "Name a file for each."
            )
        taken.add(os.path.realpath(output))
        if blocker := next(filter(os.path.isfile, Path(output).parents), None):
            raise LanderError(
                "is a file, not a folder", display_path(blocker), "Write somewhere else."
            )
        for source in read:
            with suppress(OSError, ValueError):
                if Path(output).samefile(source):
                    raise LanderError(
                        "is also an input of this command",
                        display_path(output),
                        "Write to another file.",
                    )


def plain_name(name: str, suffix: str) -> Path:
    """Return `NAME.suffix` in the working folder, whatever characters the name holds."""
    stem = "".join(c if c.isalnum() or c in "-_. " else "_" for c in name).strip("-. ")[:60]
    stem = as_name(stem)
    return Path(f"{stem or 'flight'}{suffix}")


def unused_path(wanted: Path) -> Path:
    """Return this path if it is free, or else the first free one with -2, -3 and so on added."""
    path, copy = wanted, 1
    while os.path.lexists(path):
        copy += 1
        path = wanted.with_stem(f"{wanted.stem}-{copy}")
    return path


@contextmanager
def reserved_path(wanted: Path) -> Iterator[Path]:
    """Yield `unused_path(wanted)` for the block to write, so that no other process takes it.

    The claim is an empty file, which is removed if the block fails.
    """
    while True:
        path = unused_path(wanted)
        check_writable(path)
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    try:
        yield path
    finally:
        with suppress(OSError):
            if not path.stat().st_size:
                path.unlink()


def write_as_new(wanted: Path, write: Callable[[Path], object]) -> Path:
    """Write under a name that lander made up, and return the path. No file is replaced.

    If the name is taken, -2, -3 and so on are added, unless one of those has these very bytes.
    """
    with reserved_path(wanted) as path:
        write(path)
    for copy in count(1):
        earlier = wanted.with_stem(f"{wanted.stem}-{copy}") if copy > 1 else wanted
        with suppress(OSError):
            if earlier == path or filecmp.cmp(earlier, path, shallow=False):
                break
    if earlier != path:
        path.unlink()
    return earlier


def repository_of(path: Path) -> Path | None:
    """Return the root of the git repository that an absolute path lies in, if it does."""
    return next((up for up in (path, *path.parents) if os.path.lexists(up / ".git")), None)


def suffix_of(path: PathLike, known: Iterable[str]) -> str:
    """Return the ending that chooses an output's format."""
    suffix, endings = Path(path).suffix.lower(), list(known)
    if suffix not in endings:
        raise LanderError(
            "cannot write this type of file",
            display_path(path),
            f"End it in {' or '.join(endings)}.",
        )
    return suffix


def check_parquet_name(path: PathLike | None) -> None:
    """Refuse a name that promises another of the formats that this program reads or writes."""
    others = (".csv", ".gif", ".html", ".json", ".jsonl", ".mp4", ".png", ".svg", ".toml", ".tsv")
    if path is not None and Path(path).suffix.lower() in others:
        remedy = "End it in .parquet; `run --video`, `render`, `plot` and `export` make the others."
        raise LanderError("would hold Parquet", display_path(path), remedy)


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
