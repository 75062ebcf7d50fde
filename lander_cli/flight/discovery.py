"""From `PATH...`, `--only` and `--shard` to a list of flights."""

import hashlib
import mimetypes
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from lander_cli.errors import LanderError, nearest, quoted, warn
from lander_cli.files import PathLike, as_text
from lander_cli.flight.metadata import FLIGHT_KEY, SWEEP_KEY
from lander_cli.flight.model import Flight
from lander_cli.flight.reader import load
from lander_cli.missions.catalogue import is_builtin
from lander_cli.missions.layers import Layer, mission_layers, read_layer
from lander_cli.physics import KINDS, kind_named
from lander_cli.tables.footer import metadata_in
from lander_cli.text import counted
from lander_cli.version import code_digest

MAX_SHARDS = 10_000

T = TypeVar("T")
Paths = PathLike | Iterable[PathLike]
Sources = Flight | PathLike | Iterable[Flight | PathLike]


@dataclass(frozen=True)
class Shard:
    index: int  # from 1
    count: int
    corpus: str  # a digest of all shards' flights, and of the program itself

    @staticmethod
    def parse(text: str) -> tuple[int, int]:
        match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text.strip())
        if not match or not 1 <= int(match[1]) <= int(match[2]) <= MAX_SHARDS:
            remedy = f"Write I/N, with I from 1 to N, and N up to {MAX_SHARDS:,}."
            raise LanderError(f"cannot be {quoted(text)}", "--shard", remedy)
        return int(match[1]), int(match[2])


def take_shard(
    items: list[T], shard: str | None, contents: bool = True
) -> tuple[list[T], Shard | None]:
    """Return one shard's items, and that shard with the digest of them all.

    An item is a flight, a path, or a pair of those. `contents` hashes the files too, which suits a
    command that writes none.
    """
    if shard is None:
        return items, None
    index, count = Shard.parse(shard)
    digest = hashlib.sha256(code_digest().encode())
    pairs: list[Any] = [item if type(item) is tuple else [item] for item in items]
    for source in chain.from_iterable(pairs):
        digest.update(f"{as_text(Path(label_of(source)).as_posix())}\0".encode())
        if contents and isinstance(source, Path) and os.path.isfile(source):
            with suppress(OSError), source.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return items[index - 1 :: count], Shard(index, count, digest.hexdigest()[:16])


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def as_sources(sources: Sources) -> list[Flight | Path]:
    many = [sources] if isinstance(sources, Flight | str | os.PathLike) else sources
    return [source if isinstance(source, Flight) else Path(source) for source in many]


def label_of(source: Flight | Path) -> str:
    """Return the name under which a flight is reported."""
    return source.name if isinstance(source, Flight) else str(source)


def find_sources(
    sources: Sequence[Flight | Path], *options: Any, **keywords: Any
) -> list[Flight | Path]:
    """Return the flights that are already open, and then what `find_flights` finds for the rest."""
    opened = [source for source in sources if isinstance(source, Flight)]
    paths = [source for source in sources if isinstance(source, Path)]
    return [*opened, *(find_flights(paths, *options, **keywords) if paths or not opened else ())]


def find_flights(
    paths: Paths,
    only: Sequence[str] | None = (),
    missions: bool = False,
    config: PathLike | None = None,
) -> list[Path]:
    """List each flight once, in order.

    With `missions`, add the missing flight of each mission file, other than `config`.

    A path that is missing, or a folder with nothing in it, stays in the list: opening it fails
    with the reason, and the rest go on.
    """
    found: dict[str, Path] = {}
    for path in as_paths(paths):
        members = flights_in(path, missions) if os.path.isdir(path) else [path]
        if missions and path.suffix == ".toml" and os.path.lexists(path):
            members = [path.with_suffix(".parquet")]
        usable = members and os.path.exists(path)
        for member in [m for m in members if matches(m, only)] if usable else [path]:
            found.setdefault(os.path.abspath(member), member)
    if config is not None and not Path(config).with_suffix(".parquet").exists():
        found.pop(os.path.abspath(Path(config).with_suffix(".parquet")), None)
    if not found:
        raise LanderError(
            "no flight matches", "--only" if only else "", "Check the paths and globs."
        )
    return list(found.values())


def find_drawable(paths: Paths, only: Sequence[str] | None) -> list[Path]:
    """Return `find_flights`, without the sweep tables that lie among flights in a folder."""
    found, named = find_flights(paths, only), as_paths(paths)
    sweeps = {p for p in found if p not in named and SWEEP_KEY in (metadata_in(p) or {})}
    if not 0 < len(sweeps) < len(found):
        return found
    warn(f"skipped {counted(len(sweeps), 'sweep table')}, such as {min(sweeps)}")
    return [path for path in found if path not in sweeps]


def flights_in(folder: Path, missions: bool = False) -> list[Path]:
    flights, tomls = set(), []
    for path in _files_below(folder):
        if path.suffix == ".toml":
            tomls.append(path)
        elif path.suffix.lower() == ".parquet" or _may_be_a_lost_folder(path):
            flights.add(path)
    paired = {path.with_suffix(".parquet") for path in tomls}
    if tomls and paired != flights:
        wanted, tables = _missions_among(tomls)
        flights = {path for path in flights if path.resolve() not in tables or not _is_table(path)}
        flights.update(path.with_suffix(".parquet") for path in wanted if missions)
    return sorted(flights, key=lambda path: path.parts)


def _may_be_a_lost_folder(path: Path) -> bool:
    """Whether it is a broken link, and its name is not that of some other type of file."""
    return not os.path.exists(path) and mimetypes.guess_type(path.name)[0] is None


def _is_table(path: Path) -> bool:
    """Whether it is whole Parquet, and not a flight. A damaged file may have been one."""
    with suppress(LanderError):
        return (entries := metadata_in(path)) is not None and FLIGHT_KEY not in entries
    return False


def matches(path: Path, globs: Sequence[str] | None) -> bool:
    """Whether a glob matches the whole path or any tail of it, with or without `.parquet`."""
    if not globs:
        return True
    tails = ["/".join(path.parts[start:]) for start in range(len(path.parts))]
    names = [*tails, *(tail.removesuffix(".parquet") for tail in tails), path.as_posix()]
    return any(
        fnmatchcase(name, glob)
        for name in names
        for glob in ([globs] if isinstance(globs, str) else globs)
    )


def _files_below(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        cause = f"cannot be searched ({error.strerror})"
        raise LanderError(cause, error.filename, "Check its permissions.")

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        again = os.path.realpath(parent) in seen  # through a link
        seen.add(os.path.realpath(parent))
        folders[:] = [] if again else sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in names if not (again or name.startswith(".")))


def _missions_among(tomls: Sequence[Path]) -> tuple[list[Path], set[Path]]:
    """Return the missions that need a flight, and every file that any of them reads.

    Other programs' files need none; nor do names that start with _, or the bases of other missions,
    unless the flight of one of those remembers that they had one.
    """
    keys = {"base"}.union(*(kind_named(name).settings.model_fields for name in KINDS))
    missions: list[Path] = []
    read: set[Path] = set()
    flown: set[Path] = set()
    for path in tomls:
        with suppress(LanderError):  # it is kept, and reported when it is opened
            layers = mission_layers(path.absolute())
            files = [Path(file).resolve() for layer in layers for file in layer.files()]
            read.update(file for file in files if file != path.resolve())
            flown.update(_lost_bases(path, layers))
            written = read_layer(path).values
            if written and not any(key in keys or nearest(key, keys, 0.75) for key in written):
                continue
        missions.append(path)
    wanted = (path for path in missions if path.resolve() in flown or path.resolve() not in read)
    return [path for path in wanted if not path.name.startswith("_")], read


def with_flown_bases(
    flight: Flight, layers: Sequence[Layer], coming: Collection[Path] = ()
) -> Flight:
    """Note which bases of a mission have a flight, or are about to. Then none can go unnoticed."""
    bases = [
        base
        for base in _bases(layers)
        if (own := base.with_suffix(".parquet")).exists() or own.resolve() in coming
    ]
    names = tuple(as_text(base.stem) for base in bases)
    return replace(flight, origin=replace(flight.origin, flown_bases=names)) if names else flight


def _bases(layers: Sequence[Layer]) -> list[Path]:
    return [layer.path for layer in layers[:-1] if layer.path and not is_builtin(layer.path)]


def _lost_bases(toml: Path, layers: Sequence[Layer]) -> list[Path]:
    bare = [base for base in _bases(layers) if not base.with_suffix(".parquet").exists()]
    flight = toml.with_suffix(".parquet")
    if not bare or b'"flown_bases"' not in (metadata_in(flight) or {}).get(FLIGHT_KEY, b""):
        return []
    return [
        base.resolve() for base in bare if as_text(base.stem) in load(flight).origin.flown_bases
    ]


def mission_beside(path: Path) -> Path | None:
    """Return X.toml for X.parquet, even if it is a broken link: opening it will say so."""
    stem, suffix = os.path.splitext(path)  # noqa: PTH122 (twice as quick as `with_suffix`)
    toml = f"{stem}.toml"
    return Path(toml) if suffix == ".parquet" and os.path.lexists(toml) else None
