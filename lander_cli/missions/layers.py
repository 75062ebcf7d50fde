"""Layers of settings (a base, the file, --config, --set), and how they merge."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lander_cli.errors import LanderError, quoted
from lander_cli.files import PathLike, as_name, as_text, decode, display_path, read_bytes
from lander_cli.missions.catalogue import find_mission, is_builtin
from lander_cli.missions.toml_text import parse_toml
from lander_cli.model.settings import BUILT_IN_PILOTS

MAX_MEGABYTES = 16
CONTROL_KEYS = ("inputs", "pilot", "script")
GROUND_KEYS = ("terrain.points", "terrain.file")
_SETTING = re.compile(r"^[ \t]*+(?:\[\[?[ \t]*+[A-Za-z_].*|[\w.-]++[ \t]*+=)", re.M)


@dataclass(frozen=True)
class Layer:
    values: Mapping[str, Any]
    source: str  # a file or an option, as messages name it
    text: str = ""
    path: Path | None = None
    resolved: bool = False  # a whole mission that was loaded before, whose terrain has its points

    def has(self, key: str) -> bool:
        return lookup(self.values, key) is not None

    def sets(self, key: str) -> bool:
        """Whether it gives the key a value, rather than unsetting it."""
        return self.has(key) and lookup(self.values, key) is not False

    def files(self) -> list[PathLike]:
        """Return the file that it was read from, and those that it names."""
        pilot = str(self.values.get("pilot")).rpartition(":")[0]
        files = [self.path, self.values.get("inputs"), pilot, lookup(self.values, "terrain.file")]
        return [file for file in files if isinstance(file, str | Path) and file]

    def where(self, key: str) -> str:
        line = _line_of(self.text, key)
        place = re.sub(r"^script\.(\d{1,9})\b\.?", lambda m: f"script step {int(m[1]) + 1} ", key)
        return f"{self.source}{f', line {line}' if line else ''}: {place.rstrip()}"


def lookup(values: Any, key: str) -> Any:
    """Return the value at a dotted key, or None."""
    for part in key.split("."):
        if isinstance(values, Mapping):
            values = values.get(part)
        elif isinstance(values, list | tuple) and _is_index(part, values):
            values = values[int(part)]
        else:
            return None
    return values


def _is_index(part: str, values: Sequence[Any]) -> bool:
    return part.isdecimal() and len(part) < 10 and int(part) < len(values)


def dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every value that is not a table, with its dotted key."""
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def brief(value: Any) -> str:
    """Return a setting as TOML would spell it, or just the length of a long array."""
    if value is None:
        return "unset"
    text = json.dumps(value, ensure_ascii=False)
    if isinstance(value, list | tuple) and len(text) > 40:
        return f"[{len(value):,} entries]"
    return text.removesuffix(".0")


def merge(layers: Sequence[Layer]) -> dict[str, Any]:
    """Merge layers: tables merge, and other values replace.

    Naming any source of controls replaces all three, and naming either source of ground replaces
    both.
    """
    merged: dict[str, Any] = {}
    for index, layer in enumerate(layers):
        named = [key for key in CONTROL_KEYS if layer.sets(key)]
        if len(named) > 1:
            raise LanderError(
                f"cannot be used beside {named[0]}",
                layer.where(named[1]),
                "Keep one of inputs, pilot and script.",
            )
        if any(not is_patch(layer.values[key]) for key in named):
            merged = {key: value for key, value in merged.items() if key not in CONTROL_KEYS}
        values = dict(layer.values)
        if named == ["inputs"] and any(
            up.has(k) for up in layers[index + 1 :] for k in CONTROL_KEYS
        ):
            values.pop("table", None)  # it describes the file that is being replaced
        merged = _without_unset_params(merged, overlaid(_without_ground(merged, layer), values))
    return merged


def _without_unset_params(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    """Among `params`, false unsets a number or a text. Otherwise it is a boolean."""
    old, new = before.get("params"), after.get("params")
    if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
        return after
    others = [name for name, value in old.items() if type(value) in (int, float, str)]
    return after | {"params": {k: v for k, v in new.items() if v is not False or k not in others}}


def _without_ground(merged: dict[str, Any], layer: Layer) -> dict[str, Any]:
    if all(map(layer.sets, GROUND_KEYS)) and not layer.resolved:
        raise LanderError("cannot be used beside points", layer.where("terrain.file"), "Keep one.")
    terrain = merged.get("terrain")
    replaced = any(
        layer.has(key) and not is_patch(lookup(layer.values, key)) for key in GROUND_KEYS
    )
    if not isinstance(terrain, Mapping) or not replaced:
        return merged
    return merged | {"terrain": {k: v for k, v in terrain.items() if k not in ("points", "file")}}


def overlaid(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(below)
    for name, value in above.items():
        both_tables = isinstance(value, Mapping) and isinstance(result.get(name), Mapping)
        if isinstance(result.get(name), list | tuple) and is_patch(value):
            entries = {str(index): entry for index, entry in enumerate(result[name])}
            if unknown := value.keys() - entries.keys():
                remedy = f"Its entries count from 0 to {len(entries) - 1}."
                remedy = remedy if entries else "It is empty: add its entries to the mission."
                raise LanderError(f"has no entry {min(unknown)}", name, remedy)
            value = list(overlaid(entries, value).values())
        result[name] = overlaid(result[name], value) if both_tables else value
    return result


def is_patch(value: Any) -> bool:
    """Whether this came from a key such as script.0.at, which changes one entry of an array."""
    return isinstance(value, Mapping) and bool(value) and all(map(str.isdecimal, value))


def mission_layers(path: Path) -> list[Layer]:
    """Return the layers of a mission file, bases first. Only the file itself gives the name."""
    layers: list[Layer] = []
    seen = {os.path.realpath(path)}
    while True:
        layer = read_layer(path)
        values = {"name": as_text(path.stem)[:200]} | dict(layer.values)
        if layers:
            del values["name"]
        base = values.pop("base", False)
        layers.insert(0, replace(layer, values=values))
        if base is False:
            return layers
        if not isinstance(base, str):
            raise LanderError(f"cannot be {quoted(base)}", layer.where("base"), "Name a mission.")
        try:
            path = find_mission(as_name(base), path.parent)
        except LanderError as error:
            raise LanderError(error.cause, f"{layer.where('base')} {base}", error.remedy) from None
        if os.path.realpath(path) in seen:
            raise LanderError(
                f"{base} leads back to itself", layer.where("base"), "Break the loop of bases."
            )
        seen.add(os.path.realpath(path))


def read_layer(path: Path) -> Layer:
    source = f"built-in mission {path.stem}" if is_builtin(path) else display_path(path)
    data = read_bytes(path, MAX_MEGABYTES)
    if data.startswith(b"PAR1"):
        raise LanderError(
            "is a flight, not a mission", source, "Fly it again with `lander replay`."
        )
    text = re.sub(r"\r\n?", "\n", decode(data, source))
    return Layer(with_paths_from(path.parent, parse_toml(text, source)), source, text, path)


def with_paths_from(folder: Path, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the same values, with each file that they name made absolute."""
    result = dict(values)
    for key in ("inputs", "pilot"):
        value = values.get(key)
        if isinstance(value, str | os.PathLike) and (
            key != "pilot" or value not in BUILT_IN_PILOTS
        ):
            result[key] = str(folder.absolute() / as_name(os.fspath(value)))
    if str(theme := values.get("theme")).lower().endswith(".toml"):  # or else it is a built-in one
        result["theme"] = str(folder.absolute() / as_name(str(theme)))
    if isinstance(file := lookup(values, "terrain.file"), str | os.PathLike):
        whole = str(folder.absolute() / as_name(os.fspath(file)))
        result["terrain"] = {**values["terrain"], "file": whole}
    return result


def seen_from(folder: Path, values: Mapping[str, Any]) -> dict[str, Any]:
    """Undo `with_paths_from`: name each file from a folder."""
    files = (key for key in ("inputs", "pilot", "theme") if isinstance(values.get(key), str))
    result = {**values, **{key: path_from(folder, values[key]) for key in files}}
    if isinstance(file := lookup(values, "terrain.file"), str):
        result["terrain"] = {**values["terrain"], "file": path_from(folder, file)}
    return result


def path_from(folder: Path, file: str) -> str:
    if (path := Path(file)).is_absolute():
        with suppress(ValueError):  # on Windows, no relative path leads to another drive
            file = os.path.relpath(path.parent.resolve() / path.name, folder.resolve())
    return Path(file).as_posix()


def _line_of(text: str, key: str) -> int | None:
    """Return the line that sets a key or, failing that, the table or array around it."""
    best, depth, table = None, 0, ""
    counts: dict[str, int] = {}
    for start, line in ((match.start(), match[0]) for match in _SETTING.finditer(text)):
        if header := re.match(r"\s*(\[\[?)\s*([A-Za-z_][\w.-]*)\s*\]", line):
            found = table = header[2]
            if header[1] == "[[":
                counts[table] = counts.get(table, -1) + 1
                found = table = f"{table}.{counts[table]}"
        elif assignment := re.match(r"\s*([\w.-]+)\s*=", line):
            found = f"{table}.{assignment[1]}".lstrip(".")
        else:
            continue
        if f"{key}.".startswith(f"{found}.") and len(found) > depth:
            best, depth = start, len(found)
            if found == key:
                break
    return None if best is None else text.count("\n", 0, best) + 1
