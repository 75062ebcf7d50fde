"""Gives a user's TOML file other values, and keeps its comments, layout and encoding."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from lander_cli.errors import LanderError
from lander_cli.files import decode
from lander_cli.missions.toml_text import parse_toml
from lander_cli.missions.toml_writer import toml_text

_MARKED = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_ENCODINGS = (("", "utf-8"), *(("\ufeff", codec) for codec in _MARKED), ("", "cp1252"))


def edited(data: bytes, before: Mapping[str, Any], after: Mapping[str, Any], source: str) -> bytes:
    """Return the file with each difference between two tables of values made in it."""
    old = decode(data, source)
    text = old.replace("\r\n", "\n").replace("\r", "\n")
    try:
        document = tomlkit.parse(text if text.endswith("\n") or not text else f"{text}\n")
        _update(document, before, after)
        new = document.as_string()
        parse_toml(new, source)
    except (TOMLKitError, LanderError, ValueError, TypeError, LookupError):
        remedy = "Make the change in it by hand, and accept without --set and --config."
        raise LanderError("is laid out in a way that cannot be edited", source, remedy) from None
    new = new.replace("\n", "\r\n") if "\r\n" in old else new
    for mark, codec in _ENCODINGS:
        with suppress(UnicodeEncodeError):
            if (mark + old).encode(codec) == data:
                return (mark + new).encode(codec)
    return new.encode()


def _update(table: Any, before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
    for name in before.keys() - after.keys():
        del table[name]
    for name, value in after.items():
        if name in before:
            _replace(table, name, before[name], value)
        else:
            _add(table, name, value)


def _replace(holder: Any, place: str | int, old: Any, new: Any) -> None:
    if repr(old) == repr(new):  # to Python, 1 equals true
        return
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        _update(holder[place], old, new)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            _replace(holder[place], index, *pair)
    elif isinstance(holder[place], tomlkit.items.AoT | tomlkit.items.Table):
        del holder[place]  # what takes the place of a header must stand above the others
        _add(holder, str(place), new)
    else:
        holder[place] = _item(new)


def _add(table: Any, name: str, value: Any) -> None:
    """A new table gets a header in a file that has some, and dotted keys in any other."""
    headers = isinstance(table, tomlkit.TOMLDocument) and "\n[" in f"\n{table.as_string()}"
    if isinstance(value, Mapping) and headers:
        table[name] = tomlkit.parse(f"[table]\n{toml_text(value)}")["table"]
    elif isinstance(value, Mapping) and isinstance(table, tomlkit.TOMLDocument):
        for key, item in tomlkit.parse(toml_text({name: value})).body:
            table.append(key, item)
    else:
        table[name] = _item(value)


def _item(value: Any) -> Any:
    """Return a value as it is written after an equals sign, with any tables inline."""
    if not isinstance(value, Mapping):
        return tomlkit.parse(toml_text({"value": value})).item("value")
    table = tomlkit.inline_table()
    table.update({name: _item(each) for name, each in value.items()})
    return table
