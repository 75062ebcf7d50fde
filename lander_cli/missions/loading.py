"""From layers of settings to one checked, resolved mission."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lander_cli.controls.script import script_driver
from lander_cli.errors import LanderError, quoted, suggest, warn
from lander_cli.files import PathLike
from lander_cli.kinds import KINDS, kind_named
from lander_cli.kinds.protocol import Kind
from lander_cli.kinds.settings import Mission, SettingError, check_length
from lander_cli.missions.catalogue import find_mission
from lander_cli.missions.layers import Layer, merge, mission_layers
from lander_cli.missions.overrides import Overrides, Settings
from lander_cli.missions.schema import explained, without_unset


def load_mission(
    source: PathLike,
    *,
    overrides: Settings | None = None,
    config: PathLike | None = None,
    seed: int | None = None,
) -> Mission:
    """Read a mission file or a built-in mission, with every default and its terrain filled in.

    `overrides` maps dotted keys to values, and wins over the partial mission in `config`.
    """
    return read_mission(source, Overrides(overrides, config, seed))


def read_mission(source: PathLike, overrides: Overrides) -> Mission:
    layers = mission_layers(find_mission(source))
    kind = _kind_of(layers)
    return _build(kind, layers, overrides.layers(kind.settings), {})


def change_mission(
    mission: Mission, overrides: Overrides, idle: Mapping[str, str] | None = None
) -> Mission:
    """A resolved mission with overrides. `idle` names further keys that could have no effect."""
    if not overrides:
        return mission
    kind = kind_named(mission.kind)
    changes = overrides.layers(kind.settings)
    values = mission.model_dump(exclude={"terrain": {"points"}})
    if terrain := getattr(mission, "terrain", None):
        values["terrain"]["points"] = terrain.points  # as they are: dumping copies each one
        if any(layer.has("terrain.points") for layer in changes):
            del values["terrain"]["pads"]  # they lay on the old ground
    return _build(kind, [Layer(values, f"mission {mission.name}")], changes, idle or {})


def restore_mission(values: Mapping[str, Any], source: str) -> Mission:
    """The mission stored in a flight."""
    layers = [Layer(values, source)]
    return portable(_build(_kind_of(layers), layers, [], {}))


def portable(mission: Mission) -> Mission:
    """The mission as a flight stores it: files keep their names, but not their folders."""
    paths = {"inputs": mission.inputs, "pilot": mission.pilot}
    return mission.model_copy(update={key: Path(path).name for key, path in paths.items() if path})


def mission_files(source: PathLike, overrides: Overrides) -> list[PathLike]:
    """Every file that this mission and its overrides are read from, or name."""
    layers = mission_layers(find_mission(source))
    own = [file for layer in layers for file in layer.files()]
    return own + overrides.files(_kind_of(layers).settings)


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
    kind: Kind[Any], own: Sequence[Layer], changes: Sequence[Layer], idle: Mapping[str, str]
) -> Mission:
    layers = [*own, *changes]
    try:
        try:
            mission: Mission = kind.settings.model_validate(
                without_unset(kind.settings, merge(layers))
            )
        except ValidationError as error:
            raise explained(kind.settings, error) from None
        if mission.kind not in KINDS or kind_named(mission.kind) is not kind:
            raise SettingError("kind", "cannot be changed", "Start from a mission of that kind.")
        _check_effect(kind, mission, own[-1], changes, idle)
        check_length(mission.sim)
        if mission.script:
            script_driver(kind, mission)
        resolved: Mission = kind.resolve(mission)
    except SettingError as error:
        raise LanderError(
            error.cause, _place_of(error.key, layers, own[-1]), error.remedy
        ) from None
    return resolved


def _check_effect(
    kind: Kind[Any], mission: Mission, own: Layer, changes: Sequence[Layer], more: Mapping[str, str]
) -> None:
    """Refuse an override that cannot take effect, and warn of such a key in the file itself."""
    idle = dict(kind.idle_keys(mission))
    if own.text and not any(layer.values for layer in changes):
        for key, reason in idle.items():
            # Every file may state a seed, and on_ground is documented to leave start.y unused.
            if own.has(key) and key not in ("seed", "start.y"):
                warn(f"{own.where(key)} has no effect: {reason}")
    if mission.pilot not in (None, "auto"):
        idle.pop("seed", None)  # a Python pilot may draw from it
    elif not mission.script:
        idle["params"] = "no Python pilot or script is there to read it"
    if mission.inputs is None:
        idle["keys"] = "no key log is being flown"
    for key, reason in (idle | dict(more)).items():
        for layer in changes:
            if layer.has(key):
                raise LanderError(
                    f"cannot take effect: {reason}", layer.where(key), "Leave it out."
                )


def _place_of(key: str, layers: Sequence[Layer], fallback: Layer) -> str:
    """Where a key was last set or, if it never was, the table around it."""
    inner = key
    while inner:
        for layer in reversed(layers):
            if layer.has(inner):
                return layer.where(key)
        inner = inner.rpartition(".")[0]
    return fallback.where(key)
