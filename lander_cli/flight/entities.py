"""Entities: lists of objects, such as rocks, that an engine or a game reports with each frame.

They are held in blocks of frames, on disk, so that memory does not grow with a flight's length.
"""

import hashlib
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lander_cli.flight.cells import LARGEST, cell_text, flattened, is_number, would_round
from lander_cli.numerics.jit import Floats, Integers

ID = "id"
BLOCK_FRAMES = 256
MAX_LISTS, MAX_FIELDS = 32, 64  # in a flight; in a list
_HELD_BYTES = 4_000_000
_PLACES = ("", "rect.", "pos.", "position.", "center.")  # pygame draws a sprite at its rect
_RECT_SIDES = ("rect.w", "rect.h")

FieldType = Literal["float64", "text"]


class Crowd(NamedTuple):
    """One list in one block. A field has a value, or NaN or None, for each entity of each frame."""

    counts: Integers  # of each frame
    fields: Mapping[str, NDArray[Any]]

    def field(self, name: str) -> NDArray[Any]:
        return self.fields[name] if name in self.fields else np.full(self.counts.sum(), np.nan)

    def rings(self, place: str) -> tuple[Floats, Floats, Floats]:
        """Return each entity's middle and its radius, or 0, given `EntityIndex.place_of`."""

        def size(name: str) -> Floats:
            values = self.field(name)
            return np.zeros(len(values)) if values.dtype == object else np.nan_to_num(values)

        x, y, w, h = self.field(f"{place}x"), self.field(f"{place}y"), *map(size, _RECT_SIDES)
        if place == "rect.":
            x, y = x + w / 2, y + h / 2
        own = size("radius" if "radius" in self.fields else "r")
        return x, y, np.where(own > 0, own, np.maximum(w, h) / 2)

    def rows(self) -> Integers:
        """Return each entity's frame within the block."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def places(self) -> Integers:
        """Return each entity's place in its frame's list."""
        firsts = np.repeat(self.counts.cumsum() - self.counts, self.counts)
        places: Integers = np.arange(len(firsts)) - firsts
        return places

    def labels(self) -> list[Any]:
        """Return what each entity is followed by: its id, or else its place in the list."""
        places, ids = self.places().tolist(), map(plain, self.field(ID).tolist())
        return [place if own is None else own for place, own in zip(places, ids, strict=True)]

    def objects(self) -> Iterator[list[dict[str, Any]]]:
        """Yield each frame's list, as it was reported but for dotted names."""
        rows = zip(*(values.tolist() for values in self.fields.values()), strict=True)
        each = (
            {
                k: value
                for k, v in zip(self.fields, row, strict=True)
                if (value := plain(v)) is not None
            }
            for row in rows
        )
        return (list(islice(each, count)) for count in self.counts.tolist())


Block = Mapping[str, Crowd]


@dataclass(frozen=True)
class EntityIndex:
    """What a flight's header says of its entities.

    Attributes:
        lists: The fields of each list, and their types.
        digests: For `rocks`, of its counts; for `rocks.y`, of that field's exact values.
        values: How many numbers there are.
        rounded: Whether the file holds fewer digits than the digests do.
    """

    lists: dict[str, dict[str, FieldType]] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    values: int = field(default=0, compare=False)
    rounded: bool = field(default=False, compare=False)

    def __bool__(self) -> bool:
        return bool(self.lists)

    def place_of(self, name: str) -> str | None:
        """Return the prefix of the x and y at which a list is drawn, if it has such numbers."""
        types = self.lists[name]
        return next(
            (at for at in _PLACES if types.get(f"{at}x") == types.get(f"{at}y") == "float64"), None
        )


@dataclass(frozen=True)
class Entities:
    index: EntityIndex = field(default_factory=EntityIndex)
    blocks: Callable[[], Iterator[Block]] = tuple[Block]().__iter__  # each of `BLOCK_FRAMES` frames

    def __bool__(self) -> bool:
        return bool(self.index)

    def __reduce__(self) -> tuple[Any, ...]:
        return Entities, (self.index, tuple(self.blocks()).__iter__)

    def names(self) -> list[str]:
        """Return each list, and each field as `rocks.y`."""
        lists = self.index.lists
        return [*lists, *(f"{name}.{each}" for name in lists for each in lists[name])]

    def at(self, row: int) -> dict[str, list[dict[str, Any]]]:
        block = next(islice(self.blocks(), row // BLOCK_FRAMES, None), {})
        return {
            name: next(islice(crowd.objects(), row % BLOCK_FRAMES, None))
            for name, crowd in block.items()
        }

    def gathered(self, name: str, fields: Sequence[str]) -> tuple[Integers, list[Any], Floats]:
        """Return each entity's row and label in the whole flight, and a row for each field."""
        rows, labels, tables = [], [], []
        numeric = [self.index.lists[name].get(each) == "float64" for each in fields]
        for number, block in enumerate(self.blocks()):
            crowd = block[name]
            rows.append(crowd.rows() + number * BLOCK_FRAMES)
            labels += crowd.labels()
            tables.append(
                [crowd.field(each if ok else "") for each, ok in zip(fields, numeric, strict=True)]
            )
        return np.concatenate(rows), labels, np.hstack(tables)


NO_ENTITIES = Entities()


def is_list_of_entities(value: Any) -> bool:
    return type(value) is list and {dict} <= set(map(type, value)) <= {dict, type(None)}


def plain(value: Any) -> Any:
    """Return a stored value as it was reported: None for a gap, and a whole number as an int."""
    if not isinstance(value, float):
        return value
    if value.is_integer() and abs(value) < 2**53:
        return int(value)
    return None if value != value else value


def as_texts(values: NDArray[Any]) -> NDArray[Any]:
    """Return a field as text, which it is throughout a flight if any of its values is."""
    if values.dtype == object:
        return values
    return np.array(
        [None if v is None else cell_text(v) for v in map(plain, values.tolist())], object
    )


class EntityLog:
    """Takes each frame's lists in turn. Raises ValueError for a flight that is over a limit."""

    def __init__(self, masked: Callable[[str], str] = str) -> None:
        self._masked, self._frames, self._values = masked, 0, 0
        self._open: list[Mapping[str, list[Any]]] = []
        self._lists: dict[str, dict[str, FieldType]] = {}
        self._digests: dict[str, Any] = {}
        self._file: Any = None
        self._places: list[int] = []

    def add(self, lists: Mapping[str, list[Any]]) -> None:
        if not (lists or self._lists):
            self._frames += 1  # most flights have none, and pay for none
            return
        if not self._lists:
            self._open = [{}] * (self._frames % BLOCK_FRAMES)
        for name in lists:
            self._lists.setdefault(name, {})
        _check_count(self._lists)
        self._open.append(lists)
        self._frames += 1
        if len(self._open) == BLOCK_FRAMES:
            self._store(self._block(self._open, self._lists, self._digests))
            self._open = []

    def so_far(self, empty_lists: Sequence[str] = ()) -> Entities:
        """`empty_lists` names those that have never had an entity."""
        known: dict[str, dict[str, FieldType]] = {name: {ID: "float64"} for name in empty_lists}
        if not (known := known | self._lists):
            return NO_ENTITIES
        _check_count(known)
        lists = {name: dict(fields) for name, fields in sorted(known.items())}
        digests, values = {name: each.copy() for name, each in self._digests.items()}, self._values
        rest = self._block(self._open, lists, digests) if self._open else {}
        last = [rest] * bool(self._frames % BLOCK_FRAMES)
        index = EntityIndex(
            {name: dict(sorted(fields.items())) for name, fields in lists.items()},
            {name: each.hexdigest()[:32] for name, each in sorted(digests.items())},
            self._values,
        )
        self._values, places, frames = values, list(self._places), self._frames

        def blocks() -> Iterator[Block]:
            stored = (self._load(place) for place in places)
            empty: list[Block] = [{}] * (frames // BLOCK_FRAMES - len(places))
            for number, block in enumerate(each for part in (empty, stored, last) for each in part):
                size = min(BLOCK_FRAMES, frames - number * BLOCK_FRAMES)
                yield {
                    name: _typed(block.get(name), types, size)
                    for name, types in index.lists.items()
                }

        return Entities(index, blocks)

    def _block(
        self,
        frames: list[Mapping[str, list[Any]]],
        lists: dict[str, dict[str, FieldType]],
        digests: dict[str, Any],
    ) -> Block:
        """Turn frames into arrays, and add them to the lists' types and to the digests."""
        block, first = {}, self._frames - len(frames)
        for name, types in lists.items():
            each = [frame.get(name, ()) for frame in frames]
            crowd = Crowd(np.array(list(map(len, each)), np.int64), self._fields(each))
            if len(rows := crowd.rows() + first):
                digests.setdefault(name, hashlib.sha256()).update(rows.astype("<i8"))
            for key, values in crowd.fields.items():
                is_text = values.dtype == object
                types[key] = "text" if is_text else types.get(key, "float64")
                data = (
                    ascii(values.tolist()).encode() if is_text else values.astype("<f8").tobytes()
                )
                digests.setdefault(f"{name}.{key}", hashlib.sha256()).update(
                    b"%d:%b" % (first, data)
                )
                self._values += len(values)
            types.setdefault(ID, "float64")  # Parquet has no objects without fields
            if len(types) > MAX_FIELDS:
                raise ValueError(f"is over the limit of {MAX_FIELDS} fields in {name}")
            block[name] = crowd
        return block

    def _fields(self, frames: list[Any]) -> dict[str, NDArray[Any]]:
        objects = [each or {} for frame in frames for each in frame]
        fields: dict[str, NDArray[Any]] = {}
        waiting = [(key, [each.get(key) for each in objects]) for key in set().union(*objects)]
        while waiting and len(fields) <= MAX_FIELDS:
            key, values = waiting.pop()
            if dict in (kinds := set(map(type, values))) and any(
                v for v in values if type(v) is dict
            ):
                inner = [dict(flattened(key, value)) for value in values]
                waiting += [(k, [each.get(k) for each in inner]) for k in set().union(*inner)]
            elif key in fields or not 0 < len(key) <= 100:
                raise ValueError(f"has the field {key[:100]!r} twice, or it is empty or too long")
            elif kinds != {type(None)}:
                fields[key] = self._array(values, kinds)
        return dict(sorted(fields.items()))

    def _array(self, values: list[Any], kinds: set[type]) -> NDArray[Any]:
        if kinds <= {float, bool, type(None)} or (
            kinds <= {float, int, bool, type(None)} and not any(map(would_round, values))
        ):
            array = np.array(values, np.float64)
            if (np.abs(array) < LARGEST).all() or all(v is None or is_number(v) for v in values):
                return array
        return np.array(
            [
                None if v is None else self._masked(cell_text(plain(v) if is_number(v) else v))
                for v in values
            ],
            object,
        )

    def _store(self, block: Block) -> None:
        if self._file is None:
            self._file = tempfile.SpooledTemporaryFile(_HELD_BYTES)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        self._places.append(self._file.seek(0, 2))
        pickle.dump(block, self._file)

    def _load(self, place: int) -> Any:
        self._file.seek(place)
        return pickle.load(self._file)


def _check_count(lists: Mapping[str, Any]) -> None:
    if len(lists) > MAX_LISTS:
        raise ValueError(f"is over the limit of {MAX_LISTS} lists of entities")


def _typed(crowd: Crowd | None, types: Mapping[str, FieldType], frames: int) -> Crowd:
    """Give a crowd every field of its list, in the type that the whole flight has for it."""
    crowd = crowd or Crowd(np.zeros(frames, np.int64), {})
    fields = {
        name: as_texts(crowd.field(name)) if kind == "text" else crowd.field(name)
        for name, kind in types.items()
    }
    return Crowd(crowd.counts, fields)
