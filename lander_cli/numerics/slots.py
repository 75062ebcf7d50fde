"""Moves named tuples in and out of flat arrays, so that no code lists their fields by hand.

A record's fields lie `stride` apart. With a stride of 1 the array holds one record. With a stride
of N it holds N records interleaved, which is the layout that vector instructions need.
"""

import struct
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Annotated, Any, TypeVar, get_type_hints

from lander_cli.numerics.jit import inlined

T = TypeVar("T")

# A float that is the same in every flight of a batch, and so needs no slot.
Shared = Annotated[float, "shared"]
_hints: Callable[[type], dict[str, Any]] = cache(partial(get_type_hints, include_extras=True))


def slotted_fields(record: type) -> list[str]:
    """Return the names of the fields that get a slot: every float that is not `Shared`."""
    return [
        name
        for name, hint in _hints(record).items()
        if getattr(hint, "__origin__", hint) is float and hint != Shared
    ]


def field_notes(record: type, note: type[T]) -> dict[str, T]:
    """Return the `Annotated` metadata of type `note`, for each field that has some."""
    return {
        name: each
        for name, hint in _hints(record).items()
        for each in getattr(hint, "__metadata__", ())
        if isinstance(each, note)
    }


def accessors(
    record: type[T], slots: Sequence[str] = ()
) -> tuple[Callable[..., T], Callable[..., None]]:
    """Generate the kernels `load(array, at, stride, shared)` and `store(value, array, at, stride)`.

    `slots` names the array's slots in order; by default they are the record's own. Fields that
    have no slot are copied from `shared`. The kernels are generated as source, as `dataclasses`
    does, because numba cannot loop over the fields of a tuple whose types differ. A last, optional
    argument of `store` multiplies each field.
    """
    slots, name = slots or slotted_fields(record), record.__name__
    places = {field: slots.index(field) for field in slotted_fields(record)}

    def values(cell: str) -> str:
        cells = (cell.format(places[f]) if f in places else f"shared.{f}" for f in _hints(record))
        return ", ".join(cells)

    cell = "array[at + {} * stride]"
    stores = "; ".join(f"{cell.format(at)} = value.{each} * factor" for each, at in places.items())
    scope: dict[str, Any] = {"__name__": record.__module__, "Record": record, "new": tuple.__new__}
    scope["unpack"] = struct.Struct(f"{max(places.values()) + 1}d").unpack_from
    exec(
        f"def load_{name}(array, at, stride, shared=None): return Record({values(cell)})\n"
        # The same, in a third of the time when it is interpreted.
        f"def unpack_{name}(array, at, stride, shared=None):\n"
        f"    if stride != 1: return new(Record, ({values(cell)},))\n"
        f"    cells = unpack(array, 8 * at); return new(Record, ({values('cells[{}]')},))\n"
        f"def store_{name}(value, array, at, stride, factor=1.0): {stores}",
        scope,
    )
    return inlined(scope[f"unpack_{name}"], scope[f"load_{name}"]), inlined(scope[f"store_{name}"])
