"""What a command changes in a mission: --config, --set, --seed, --inputs and --pilot."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from lander_cli.errors import LanderError, quoted
from lander_cli.files import PathLike, as_name, as_text
from lander_cli.missions.bounds import MAX_DEPTH, check_shape
from lander_cli.missions.catalogue import find_mission
from lander_cli.missions.layers import (
    CONTROL_KEYS,
    Layer,
    dotted,
    mission_layers,
    overlaid,
    read_layer,
    with_paths_from,
)
from lander_cli.missions.schema import has_key, takes_text
from lander_cli.missions.toml_text import parse_toml
from lander_cli.model.settings import KeyTable

# Dotted keys and their values, or "KEY=VALUE" texts as --set takes them.
Settings = Mapping[str, Any] | Sequence[str]
FOR_ENGINE = Layer({"engine_protocol": 2}, "--engine")


class Overrides:
    """Read once, and then applied to any number of missions."""

    def __init__(
        self,
        settings: Settings | None = None,
        config: PathLike | None = None,
        seed: int | None = None,
        inputs: PathLike | None = None,
        pilot: str | None = None,
        option: str = "--set",
    ) -> None:
        """`option` is the name that messages give to the settings."""
        self._option = option
        if inputs is not None and pilot is not None:
            raise LanderError("cannot be used beside --inputs", "--pilot", "Keep one.")
        self._config = [] if config is None else [read_layer(Path(config))]
        self._texts: list[tuple[str, str]] = []
        self._values: list[tuple[str, Any]] = []
        if isinstance(settings, Mapping):
            self._values = [(key, _plain(value)) for key, value in settings.items()]
        elif settings:
            self._texts = [
                _split(text, option)
                for text in ([settings] if isinstance(settings, str) else settings)
            ]
        self._options = [
            Layer(with_paths_from(Path(), {key: _plain(value)}), f"--{key}")
            for key, value in (("seed", seed), ("inputs", inputs), ("pilot", pilot))
            if value is not None
        ]
        self._layers: dict[type[KeyTable], list[Layer]] = {}
        self._skipped: Collection[str] = ()

    def __bool__(self) -> bool:
        return bool(self._config or self._texts or self._values or self._options)

    def for_engine(self) -> "Overrides":
        """Return a copy that also marks a mission as one for an engine."""
        other = copy(self)
        other._options, other._layers = [*self._options, FOR_ENGINE], {}
        return other

    def given_keys(self) -> list[str]:
        """Return every dotted key of the settings and the config."""
        tables = [*(layer.values for layer in self._config), dict(self._values + self._texts)]
        return [key for table in tables for key, _ in dotted(table)]

    def skipping_unknown(self, keys: Collection[str]) -> "Overrides":
        """Return a copy that skips these keys for a kind that lacks them."""
        other = copy(self)
        other._skipped, other._layers = keys, {}
        return other

    def without(self, keys: Collection[str]) -> "Overrides":
        """Return a copy whose settings leave these dotted keys alone."""
        other = copy(self)
        other._texts = [each for each in self._texts if each[0] not in keys]
        other._values, other._layers = [each for each in self._values if each[0] not in keys], {}
        return other

    def layers(self, settings: type[KeyTable]) -> list[Layer]:
        """Return the layers in rising priority.

        Each text is parsed as its key's type in these settings.
        """
        if settings not in self._layers:
            typed = [
                (key, _read(text, takes_text(settings, key), key)) for key, text in self._texts
            ]
            given = Layer(_nested(typed + self._values), self._option)
            lacking = {key for key in self._skipped if not has_key(settings, key)}
            self._layers[settings] = [
                replace(layer, values=_without(layer.values, lacking)) if lacking else layer
                for layer in (*self._config, given, *self._options)
            ]
        return self._layers[settings]

    def replace_controls(self, settings: type[KeyTable]) -> bool:
        return any(layer.has(key) for layer in self.layers(settings) for key in CONTROL_KEYS)

    def files(self, settings: type[KeyTable]) -> list[PathLike]:
        """Return the files that these overrides were read from, or name."""
        return [file for layer in self.layers(settings) for file in layer.files()]


def dictionary_layers(mission: Mapping[str, Any]) -> list[Layer]:
    """Return the layers of a mission that is given as a dictionary, its bases first."""
    check_shape(dict(mission), source := "the mission's dictionary")
    values = _nested((key, _plain(value)) for key, value in mission.items())
    base = values.pop("base", False)
    return [
        *(mission_layers(find_mission(as_name(str(base)))) if base else ()),
        Layer(values, source),
    ]


def _nested(settings: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Turn dotted keys into tables, and make the paths that they name absolute."""
    values: dict[str, Any] = {}
    for key, value in settings:
        for part in reversed(key.split(".", MAX_DEPTH)):
            value = {part: value}
        values = overlaid(values, value)
    return with_paths_from(Path(), values)


def _without(values: Mapping[str, Any], keys: Collection[str], prefix: str = "") -> dict[str, Any]:
    """Remove these dotted keys, and any table that this empties."""
    kept = {}
    for name, value in values.items():
        if isinstance(value, Mapping) and value:
            if inner := _without(value, keys, f"{prefix}{name}."):
                kept[name] = inner
        elif prefix + name not in keys:
            kept[name] = value
    return kept


def _split(setting: str, option: str) -> tuple[str, str]:
    key, equals, text = setting.partition("=")
    if not equals or not key.strip():
        raise LanderError(
            f"{quoted(setting)} is not KEY=VALUE", option, "Write it as physics.gravity=3.71."
        )
    is_path = key.strip() in ("inputs", "pilot", "theme", "terrain.file")
    return as_text(key.strip()), text.strip() if is_path else as_text(text.strip())


def _read(text: str, as_text: bool, key: str) -> Any:
    if as_text and (text != "false" or key == "name") and not re.fullmatch(r"\".*\"|'.*'", text):
        return text
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    with suppress(LanderError):
        parsed = parse_toml(f"value = {text}", "--set")
        if len(parsed) == 1:
            return parsed["value"]
    with suppress(ValueError):
        return float(text)  # .5 and 5. are not TOML
    return text  # the key's own check will say what it needs instead


def _plain(value: Any) -> Any:
    """Convert NumPy's numbers and arrays to Python's, and None to the `false` that unsets a key."""
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    return False if value is None else value.tolist() if hasattr(value, "tolist") else value
