"""What a kind's settings say about each key, and pydantic's findings in a user's words."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from lander_cli.errors import nearest, quoted, suggest
from lander_cli.missions.layers import dotted, is_patch, lookup
from lander_cli.model.settings import KeyTable, SettingError, UnknownKey
from lander_cli.numerics.jit import Floats

_KINDS_OF_VALUE = {
    "float_type": "a number, without quotes",
    "finite_number": "a finite number",
    "int_type": "a whole number",
    "bool_type": "true or false",
    "string_type": "text in quotes",
    "string_too_short": "some text",
    "model_type": "a table",
    "dict_type": "a table",
    "tuple_type": "an array, such as [[0, 0], [400, 0]]",
    "list_type": "an array",
}
_BOUNDS = {"gt": "above", "ge": "of at least", "lt": "below", "le": "of at most"}


def all_keys(settings: type[KeyTable], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every dotted key, tables included, with its annotation."""
    for name, field in settings.model_fields.items():
        yield prefix + name, field.annotation
        if table := _table_in(field.annotation):
            yield from all_keys(table, f"{prefix}{name}.")


def has_key(settings: type[KeyTable], key: str) -> bool:
    """Whether the settings have this key.

    Any key inside a free-form table such as `params` counts.
    """
    known, parts = _annotations(settings), [p for p in key.split(".") if not p.isdecimal()]
    for count in range(1, len(parts) + 1):
        if (outer := ".".join(parts[:count])) not in known:
            return False
        if not _table_in(known[outer]):
            break
    return True


def takes_text(settings: type[KeyTable], key: str) -> bool:
    annotation = _annotations(settings).get(key)
    return annotation in (str, str | None) or get_origin(annotation) is Literal


def takes_whole_number(settings: type[KeyTable], key: str) -> bool:
    annotation = _annotations(settings).get(key)
    while get_origin(annotation) in (Annotated, Union, UnionType):
        annotation = get_args(annotation)[0]
    return annotation is int


def refused_values(settings: type[KeyTable], key: str, values: Floats) -> NDArray[np.bool_]:
    """Return which of these values the key's own bounds refuse, all in one call."""
    refused = ~np.isfinite(values)
    numbers = np.where(refused, 0.0, values).tolist()
    try:
        _list_of(settings, key).validate_python(
            list(map(int, numbers)) if takes_whole_number(settings, key) else numbers
        )
    except ValidationError as error:
        refused[[int(finding["loc"][0]) for finding in error.errors(include_url=False)]] = True
    return refused


@cache
def _annotations(settings: type[KeyTable]) -> dict[str, Any]:
    return dict(all_keys(settings))


@cache
def _list_of(settings: type[KeyTable], key: str) -> TypeAdapter[list[Any]]:
    table, _, name = key.rpartition(".")
    field = (_table_in(_annotations(settings).get(table)) or settings).model_fields[name]
    return TypeAdapter(list[field.rebuild_annotation()])  # type: ignore[arg-type,misc]


def without_unset(settings: type[KeyTable], values: Mapping[str, Any]) -> dict[str, Any]:
    """Drop each optional key, and each entry of a free-form table, that is set to false."""
    kept = {}
    for name, value in values.items():
        field = settings.model_fields.get(name)
        if field and value is False and (field.default is None or name == "expect"):
            continue
        if field and isinstance(value, Mapping):
            if table := _table_in(field.annotation):
                value = without_unset(table, value)
            elif (
                name != "params"
            ):  # there it is a boolean, unless `merge` took it to unset a number
                value = {entry: item for entry, item in value.items() if item is not False}
        kept[name] = value
    return kept


def check_arrays(settings: type[KeyTable], values: Mapping[str, Any]) -> None:
    """Refuse a table in an array's place: one headed [name], or a change to an absent entry."""
    for key, of_tables in _arrays(settings).items():
        value = lookup(values, key)
        if is_patch(value):
            remedy = "Only an entry that is there can be changed. Add it to the mission."
            cause = f"cannot take effect: the mission gives no {key}"
            raise SettingError(next(dotted(value, f"{key}."), (key,))[0], cause, remedy)
        if of_tables and value is not None and not isinstance(value, list | tuple):
            remedy = f"Head each table [[{key}]]. With --set, name an entry: {key}.0.KEY=VALUE."
            raise SettingError(key, "is an array of tables", remedy)


@cache
def _arrays(settings: type[KeyTable]) -> dict[str, bool]:
    """Return each key that takes an array, and whether its entries are tables."""
    found = {}
    for key, annotation in _annotations(settings).items():
        while get_origin(annotation) in (Annotated, Union, UnionType):
            annotation = get_args(annotation)[0]
        if get_origin(annotation) in (tuple, list):
            entry = get_args(annotation)[0]
            found[key] = get_origin(entry) is dict or _table_in(entry) is not None
    return found


def explained(settings: type[KeyTable], error: ValidationError) -> SettingError:
    findings = error.errors(include_url=False)
    # A misspelt key also leaves the right one missing; the misspelling is the news.
    finding = next((f for f in findings if f["type"] == "extra_forbidden"), findings[0])
    key, problem = ".".join(map(str, finding["loc"])), finding["type"]
    context, value = finding.get("ctx", {}), finding["input"]
    if key.endswith(".str") and len(findings) > 1:  # one finding for each type that it may have
        remedy = "Give a header in quotes, or a column's number."
        return SettingError(key.removesuffix(".str"), f"cannot be {quoted(value)}", remedy)
    if problem == "extra_forbidden":
        return UnknownKey(key, _nearest_key(settings, key))
    if problem == "missing":
        return SettingError(key, "is missing", "It has no default, so give it a value.")
    if problem in ("too_long", "string_too_long"):
        return SettingError(key, f"is over the limit of {context['max_length']:,}", "Shorten it.")
    if problem == "too_short":
        return SettingError(key, "is too short", f"Give at least {context['min_length']}.")
    if problem in _KINDS_OF_VALUE:
        remedy = f"Give {_KINDS_OF_VALUE[problem]}."
    elif problem == "literal_error":
        remedy = f"Choose {context['expected']}."
    elif bound := next((name for name in _BOUNDS if name in context), None):
        remedy = f"Give a number {_BOUNDS[bound]} {context[bound]:,.15g}."
    else:
        remedy = f"{finding['msg']}."
    return SettingError(key, f"cannot be {quoted(value)}", remedy)


def _nearest_key(settings: type[KeyTable], key: str) -> str:
    keys = [known for known, _ in all_keys(settings)]
    table, _, name = re.sub(r"\.\d+(?=\.)", "", key).rpartition(".")  # an array's entries are alike
    siblings = [known.rpartition(".")[2] for known in keys if known.rpartition(".")[0] == table]
    if table in _arrays(settings):
        return suggest(name, siblings)
    elsewhere = [known for known in keys if known.rpartition(".")[2] == name]
    if elsewhere:  # most often a top-level key written below a [table] heading
        home = elsewhere[0].rpartition(".")[0]
        return f"Did you mean {elsewhere[0]}?" if home else f"Put {name} above the first table."
    if match := nearest(name, siblings):
        return f"Did you mean {f'{table}.{match}'.lstrip('.')}?"
    return suggest(name, siblings)


def _table_in(annotation: Any) -> type[KeyTable] | None:
    for option in (annotation, *get_args(annotation)):
        if isinstance(option, type) and issubclass(option, KeyTable):
            return option
    return None
