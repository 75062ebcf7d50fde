"""Writes settings as TOML, with one dotted key a line."""

from collections.abc import Iterator, Mapping
from typing import Any

import tomlkit

from lander_cli.text import printable


def toml_text(
    values: Mapping[str, Any], heading: str = "", notes: Mapping[str, str] | None = None
) -> str:
    """Write each value that is set. `notes` has comments by dotted key."""
    document = tomlkit.document()
    if heading:
        document.add(tomlkit.comment(printable(heading)))
    for path, value in _leaves(values, ()):
        item = _item(value)
        if note := (notes or {}).get(".".join(path)):
            item.comment(printable(note))
        document.append(tomlkit.key(path), item)
    return document.as_string()


def _leaves(values: Mapping[str, Any], above: tuple[str, ...]) -> Iterator[tuple[list[str], Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping) and (inner := list(_leaves(value, (*above, name)))):
            yield from inner
        elif value is not None:
            yield [*above, name], value


def _item(value: Any) -> Any:
    """Keep tables inline, since a header would take in the keys that follow it."""
    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update({name: _item(each) for name, each in value.items() if each is not None})
        return table
    if isinstance(value, list | tuple) and value and isinstance(value[0], Mapping):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array.multiline(True)
    return tomlkit.item(value)
