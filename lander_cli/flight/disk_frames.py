"""Frames that are too many to hold: they stay on disk in blocks, and are read as needed."""

import threading
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lander_cli.errors import LanderError
from lander_cli.flight.arrow import Hasher
from lander_cli.model.schema import Column, Frames, concatenate
from lander_cli.numerics.jit import Integers

_KEPT_BLOCKS = 2  # a picture between two frames may need one from each


class DiskFrames(Mapping[str, NDArray[Any]]):
    """Frames that stay on disk.

    Indexing by a column reads all of it; `rows` reads only some blocks.
    """

    def __init__(self, columns: Sequence[Column], read: Callable[[int], Frames]) -> None:
        """`read` loads a block by its number, in the order in which they were passed to `note`."""
        self._names = [column.name for column in columns]
        self._read = lru_cache(_KEPT_BLOCKS)(read)
        self._hasher = Hasher(columns)
        self._edges = [0]
        self._starts: list[Integers] = []
        self._heads: list[Frames] = []
        self._last_frame = -1
        self._lock = threading.Lock()

    def note(self, block: Frames) -> None:
        """Take account of the next block, without keeping it."""
        self._hasher.add(block)
        starts = frame_starts(block["frame"], self._last_frame)
        self._heads.append({name: block[name][starts] for name in self._names})
        self._starts.append(starts + self._edges[-1])
        self._edges.append(self._edges[-1] + len(block["frame"]))
        self._last_frame = int(block["frame"][-1])

    @property
    def hash(self) -> str:
        return self._hasher.hexdigest()

    @property
    def length(self) -> int:
        return self._edges[-1]

    def index(self) -> tuple[Integers, Frames]:
        """Return the number of each frame's first row, and those rows."""
        return np.concatenate(self._starts), concatenate(self._heads)

    def rows(self, start: int, stop: int) -> Frames:
        first, last = np.searchsorted(self._edges, (start, stop - 1), side="right") - 1
        parts = []
        for number in range(first, last + 1):
            part = slice(max(start - self._edges[number], 0), stop - self._edges[number])
            parts.append({name: values[part] for name, values in self._block(number).items()})
        return concatenate(parts)

    def __getitem__(self, name: str) -> NDArray[Any]:
        column = np.concatenate([self._block(n)[name] for n in range(len(self._heads))])
        column.flags.writeable = False
        return column

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the rows themselves, since the file cannot be sent to another process."""
        return dict, (dict(self.rows(0, self.length)),)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def _block(self, number: int) -> Frames:
        with self._lock:
            return self._read(number)


class FrameWriter:
    """Writes the rows of a running simulation to an unnamed temporary file."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = columns
        self._file: Any = None
        self._blocks: list[tuple[int, int, list[int]]] = []  # offset, rows, each column's bytes
        self._on_disk: DiskFrames | None = None

    def take(self, block: Frames) -> None:
        packed = [pa.compress(block[column.name], "lz4") for column in self._columns]
        try:
            if self._on_disk is None:
                import tempfile  # which a short run has no time for

                self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as the flight does)
                weakref.finalize(self, self._file.close)
                self._on_disk = DiskFrames(self._columns, self._read)
            self._blocks.append((self._file.tell(), len(block["t"]), list(map(len, packed))))
            self._file.writelines(packed)
            self._file.flush()
        except OSError as error:
            raise LanderError(
                f"cannot hold the frames ({error.strerror})",
                "the temporary folder",
                "Point TMPDIR at more free space, or raise sim.record_every.",
            ) from None
        self._on_disk.note(block)

    def finish(self, rest: Frames) -> Frames:
        """Return every row. A flight that never filled a block stays in memory."""
        if self._on_disk is None:
            return rest
        self.take(rest)
        # Without a reference cycle, the file is closed as soon as the flight is dropped.
        on_disk, self._on_disk = self._on_disk, None
        return on_disk

    def _read(self, number: int) -> Frames:
        offset, rows, sizes = self._blocks[number]
        self._file.seek(offset)
        block = {}
        for column, size in zip(self._columns, sizes, strict=True):
            dtype = np.dtype(column.dtype)
            data = pa.decompress(self._file.read(size), rows * dtype.itemsize, "lz4")
            block[column.name] = np.frombuffer(data, dtype)
        return block


def frame_starts(frames: Integers, before: int = -1) -> Integers:
    """Return the rows at which a new frame begins."""
    return np.flatnonzero(np.diff(frames, prepend=before))
