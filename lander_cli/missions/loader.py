"""From layers of settings to one checked, resolved mission."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lander_cli.controls.pilot_sources import source_files
from lander_cli.controls.script import script_driver
from lander_cli.errors import InvalidMission, LanderError, quoted, suggest, suppress_warnings, warn
from lander_cli.files import PathLike, as_text, read_bytes
from lander_cli.missions.catalogue import find_mission, is_builtin
from lander_cli.missions.enforced import with_enforced
from lander_cli.missions.layers import GROUND_KEYS, Layer, dotted, lookup, merge, mission_layers
from lander_cli.missions.overrides import FOR_ENGINE, Overrides, Settings, dictionary_layers
from lander_cli.missions.schema import all_keys, check_arrays, explained, without_unset
from lander_cli.missions.values import keys_apart
from lander_cli.model.settings import Mission, SettingError, UnknownKey, check_length
from lander_cli.physics import KINDS, kind_for, kind_named
from lander_cli.physics.kind import Kind
from lander_cli.rules.mission_rules import (
    check_names,
    params_in_conditions,
    parse_rule,
    rules_of,
    touchdown_columns,
)

# A loaded mission, a TOML file, a built-in's name, or a dictionary of nested or dotted keys.
MissionSource = Mission | PathLike | Mapping[str, Any]


def load_mission(
    source: PathLike | Mapping[str, Any],
    *,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    seed: int | None = None,
) -> Mission:
    """Read a mission, with every default and its terrain filled in.

    Args:
        source: A TOML file, a built-in mission's name, or a dictionary of the keys.
        overrides: Mission keys to change: a mapping of dotted keys, or "KEY=VALUE" texts.
        config: A partial mission file, applied before `overrides`.
        seed: A seed to use in place of the mission's.
    """
    return read_mission(source, Overrides(overrides, config, seed))


@dataclass(frozen=True)
class Recipe:
    """A mission's layers and their overrides, from which it can be built with further values."""

    own: tuple[Layer, ...]
    changes: tuple[Layer, ...] = ()

    @classmethod
    def of(cls, source: MissionSource) -> "Recipe":
        if isinstance(source, Mapping):
            return cls(tuple(dictionary_layers(source)))
        if not isinstance(source, Mission):
            return cls(tuple(mission_layers(find_mission(source))))
        values = source.model_dump(exclude={"terrain": {"points"}})
        if terrain := getattr(source, "terrain", None):
            values["terrain"]["points"] = terrain.points  # as they are: dumping copies each one
        return cls((Layer(values, f"mission {source.name}", resolved=True),))

    @property
    def kind(self) -> Kind[Any]:
        return _kind_of(self.own)

    def changed(self, overrides: Overrides) -> "Recipe":
        return Recipe(self.own, (*self.changes, *overrides.layers(self.kind.settings)))

    def files(self) -> list[PathLike]:
        """Return every file that the layers were read from, or name."""
        return [file for layer in (*self.own, *self.changes) for file in layer.files()]

    def sources(self) -> list[PathLike]:
        """Return `files` without lander's own, and with the modules that a pilot imports."""
        files = [file for file in self.files() if not is_builtin(Path(file))]
        for layer in (*self.own, *self.changes):
            if ":" in str(pilot := layer.values.get("pilot")):
                with suppress(LanderError):  # it is reported when the pilot is loaded
                    files += source_files(str(pilot))
        return files

    def own_keys(self, mission: Mission) -> tuple[str, ...]:
        """Return the keys in which a mission departs from this one without its overrides."""
        marks = [FOR_ENGINE] * mission.for_engine
        try:
            with suppress_warnings():
                return keys_apart(
                    portable(mission), portable(Recipe(self.own, (*marks,)).build({}, ""))
                )
        except LanderError:  # only its overrides make it whole
            return tuple(type(mission).model_fields)

    def build(
        self,
        values: Mapping[str, Any],
        option: str,
        ineffective: Mapping[str, str] | None = None,
        checked: str | None = None,
    ) -> Mission:
        """Build the mission with `values` on top, by dotted key.

        Messages attribute those to `option`.

        Every override must take effect; or, if `checked` names an option, only those of that one.
        `ineffective` tells why further keys could have none, or with "" that they do.
        """
        own, changes = self.own, self.changed(Overrides(values, option=option)).changes
        # A stored mission's pads lie on its old ground.
        if own[-1].resolved and any(layer.has(key) for layer in changes for key in GROUND_KEYS):
            own = (*own, Layer({"terrain": {"pads": False}}, own[-1].source))
        strict = [layer for layer in changes if checked in (None, layer.source)]
        return _build(self.kind, own, changes, ineffective or {}, strict)


def read_mission(
    source: MissionSource, overrides: Overrides, ineffective: Mapping[str, str] | None = None
) -> Mission:
    return Recipe.of(source).changed(overrides).build({}, "", ineffective)


def change_mission(
    mission: Mission, overrides: Overrides, ineffective: Mapping[str, str] | None = None
) -> Mission:
    """Apply overrides to a resolved mission. `ineffective` names more keys to refuse, and why."""
    return read_mission(mission, overrides, ineffective) if overrides else mission


def restore_mission(values: Mapping[str, Any], source: str) -> Mission:
    """Validate the mission stored in a flight."""
    layers = [Layer(values, source, resolved=True)]
    if layers[0].sets("terrain.file") and not layers[0].sets("terrain.points"):
        cause = "names a terrain file, but files that a flight names are never read"
        raise LanderError(cause, source, "Fly its mission again.")
    return portable(_build(_kind_of(layers), layers, [], {}))


def portable(mission: Mission) -> Mission:
    """Return the mission as a flight stores it: files keep their names, but not their folders."""
    paths = {"inputs": mission.inputs, "pilot": mission.python_pilot, "theme": mission.theme}
    names = {key: as_text(Path(path).name) for key, path in paths.items() if path}
    return mission.model_copy(update=names) if names else mission


def _kind_of(layers: Sequence[Layer]) -> Kind[Any]:
    for layer in reversed(layers):
        if layer.has("kind"):
            name = layer.values["kind"]
            if not isinstance(name, str) or name not in KINDS:
                remedy = suggest(str(name), KINDS)
                raise LanderError(f"cannot be {quoted(name)}", layer.where("kind"), remedy)
            return kind_named(name)
    return kind_named("lander")


def _build(
    kind: Kind[Any],
    own: Sequence[Layer],
    changes: Sequence[Layer],
    ineffective: Mapping[str, str],
    strict: Sequence[Layer] = (),
) -> Mission:
    layers = [*own, *changes]
    try:
        try:
            values = merge(layers)
            if not all(layer.resolved for layer in layers):
                values = without_unset(kind.settings, values)
                check_arrays(kind.settings, values)
            mission: Mission = kind.settings.model_validate(values)
        except ValidationError as error:
            raise explained(kind.settings, error) from None
        if mission.kind not in KINDS or kind_named(mission.kind) is not kind:
            raise SettingError("kind", "cannot be changed", "Start from a mission of that kind.")
        # Only the engine knows its own controls and columns, and which keys it reads.
        ours = not mission.for_engine
        if ours and (strict or own[-1].path):
            _check_effect(kind, mission, own[-1], strict, ineffective)
        check_length(mission.sim)
        if mission.pilot and not mission.python_pilot and mission.pilot not in kind.pilots:
            cause = f"{mission.pilot} cannot fly a {mission.kind} mission"
            raise SettingError("pilot", cause, "Write auto, or FILE.py:NAME.")
        if ours:
            _check_controls(kind_for(mission), mission)
        else:
            mission = with_enforced(mission, layers)
        _check_params(own, changes, mission)
        if rules := rules_of(mission):
            check_names(mission)
            # Only the flight shows a pilot's log, an import's columns or an engine's.
            if (
                ours
                and not (mission.python_pilot or own[-1].resolved)
                and (mission.pilot or mission.script)
            ):
                for rule in rules:
                    ending = [] if rule.always else touchdown_columns(mission)
                    parse_rule(rule, mission, [*kind.columns_for(mission), *ending])
        resolved: Mission = kind.resolve(_with_terrain_read(mission))
    except SettingError as error:
        where, remedy = _place_of(error.key, layers, own[-1]), error.remedy
        if isinstance(error, UnknownKey) and not any(layer.has("kind") for layer in layers):
            remedy = _forgotten_kind(error.key, own[-1]) or remedy
        raise InvalidMission(error.cause, where, remedy).with_key(error.key) from None
    return resolved


def _check_params(own: Sequence[Layer], changes: Sequence[Layer], mission: Mission) -> None:
    """Refuse text in place of a number of the mission's, as 1,5 is, or the reverse, as 007 is."""
    for name, value in mission.params.items() if changes else ():
        values = (lookup(layer.values, f"params.{name}") for layer in reversed(own))
        before, key = next((v for v in values if v is not None), None), f"params.{name}"
        if isinstance(value, str) and type(before) in (int, float):
            raise SettingError(key, f"cannot be {quoted(value)}", "Give a number, without quotes.")
        if isinstance(before, str) and isinstance(value, float):
            cause = f"is text in the mission, and cannot be the number {value:g}"
            raise SettingError(key, cause, f"""Put it in quotes: --set '{key}="TEXT"'.""")


def _check_controls(kind: Kind[Any], mission: Mission) -> None:
    if mission.script:
        script_driver(kind, mission)
    if mission.keys:
        from lander_cli.controls.keyboard import bindings_for

        bindings_for(kind, mission)


def _forgotten_kind(key: str, layer: Layer) -> str | None:
    """Return the remedy, if a file that names no kind has only another kind's keys."""
    written = {name for name, _ in dotted(layer.values)}
    for name in KINDS if layer.has(key) else ():
        known = {known for known, _ in all_keys(kind_named(name).settings)}
        if key in known and all(w in known or w.startswith(("params.", "keys.")) for w in written):
            return f'For a {name} mission, put kind = "{name}" at the top.'
    return None


def _with_terrain_read(mission: Mission) -> Mission:
    terrain = getattr(mission, "terrain", None)
    if terrain is None or terrain.file is None or terrain.points is not None:
        return mission
    from lander_cli.missions.terrain_file import with_points_read

    return mission.model_copy(update={"terrain": with_points_read(terrain, terrain.file)})


def _check_effect(
    kind: Kind[Any], mission: Mission, own: Layer, changes: Sequence[Layer], more: Mapping[str, str]
) -> None:
    """Refuse an override that cannot take effect, and warn of such a key in the file itself."""
    ineffective = {**kind.ineffective_keys(mission), "limits.enforced": "no engine is flying"}
    if own.path and not any(layer.values for layer in changes):
        if not own.text.strip():
            warn(f"{own.source} is empty, so every key has its default")
        for key, reason in ineffective.items():
            # Every file may state a seed, and on_ground is documented to leave start.y unused.
            if own.has(key) and key not in ("seed", "start.y"):
                warn(f"{own.where(key)} has no effect: {reason}")
    if mission.python_pilot:
        ineffective.pop("seed", None)  # a Python pilot may draw from it
    else:
        ineffective["sim.pilot_rate"] = "no Python pilot is flying"
        unread = mission.params.keys() - params_in_conditions(mission)
        ineffective |= {f"params.{name}": "no condition reads it" for name in unread}
        if not (mission.script or rules_of(mission)):
            ineffective["params"] = "no Python pilot or script is there to read it"
            ineffective = {k: v for k, v in ineffective.items() if not k.startswith("params.")}
    if any(layer.has(key) for layer in changes for key in ("keys", "table")):
        ineffective |= _ineffective_input_keys(mission, any(layer.has("keys") for layer in changes))
    for key, reason in (ineffective | dict(more)).items():
        for layer in changes:
            if reason and layer.has(key):
                raise LanderError(
                    f"cannot take effect: {reason}", layer.where(key), "Leave it out."
                )


def _ineffective_input_keys(mission: Mission, remapped: bool) -> dict[str, str]:
    from lander_cli.controls.table import reads_keys
    from lander_cli.tables.columnar import holds_flight

    ineffective = {
        "keys": "no key log is being flown",
        "table": "no table of inputs is being flown",
    }
    if mission.inputs is None:
        return ineffective
    file = Path(mission.inputs)
    # Only a flight names its inputs without their folder, and a pipe can be read only once.
    if not (file.is_absolute() and os.path.isfile(file)):
        return {}
    if holds_flight(read_bytes(file)):
        return ineffective
    return (
        {"keys": ineffective["keys"]}
        if remapped and not reads_keys(kind_for(mission), mission, file)
        else {}
    )


def _place_of(key: str, layers: Sequence[Layer], fallback: Layer) -> str:
    """Return where a key was last set or, if it never was, the table around it."""
    inner = key
    while inner:
        for layer in reversed(layers):
            if layer.has(inner):
                return layer.where(key)
        inner = inner.rpartition(".")[0]
    return fallback.where(key)
