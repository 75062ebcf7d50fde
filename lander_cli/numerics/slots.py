"""Moves named tuples in and out of flat arrays, so that no code lists their fields by hand.

A record's fields lie `stride` apart. With a stride of 1 the array holds one record. With a stride
of N it holds N records interleaved, which is the layout that vector instructions need.
"""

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
    slots = slots or slotted_fields(record)
    cells = {name: f"array[at + {slots.index(name)} * stride]" for name in slotted_fields(record)}
    values = ", ".join(cells.get(name, f"shared.{name}") for name in _hints(record))
    stores = "; ".join(f"{cell} = value.{name} * factor" for name, cell in cells.items())
    scope: dict[str, Any] = {"__name__": record.__module__, "Record": record}
    exec(
        f"def load_{record.__name__}(array, at, stride, shared=None): return Record({values})\n"
        f"def store_{record.__name__}(value, array, at, stride, factor=1.0): {stores}",
        scope,
    )
    return inlined(scope[f"load_{record.__name__}"]), inlined(scope[f"store_{record.__name__}"])
