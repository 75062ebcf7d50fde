"""The mission of the next attempt: the user's own, without its controls, and as it was tuned."""

from typing import Any

from lander_cli.cockpit.sliders import Slider, sliders_for
from lander_cli.errors import LanderError, quoted, suppress_warnings
from lander_cli.files import PathLike
from lander_cli.flight.origin import ByHand
from lander_cli.missions.layers import CONTROL_KEYS, Layer, merge
from lander_cli.missions.loader import Recipe
from lander_cli.missions.overrides import FOR_ENGINE, Overrides
from lander_cli.missions.toml_writer import toml_text
from lander_cli.model.settings import Mission

_PANEL = "tuning"  # as messages name it
_BY_HAND = dict.fromkeys((*CONTROL_KEYS, "table"), "the controls are yours") | {"keys": ""}


class Tuning:
    def __init__(self, source: Mission | PathLike, overrides: Overrides) -> None:
        own = Recipe.of(source).own
        unset = Layer(dict.fromkeys(CONTROL_KEYS, False), own[-1].source, resolved=own[-1].resolved)
        self.recipe = Recipe((*own, unset)).changed(overrides)
        self.mission = self._first = self.recipe.build({}, _PANEL, _BY_HAND)
        self._sliders = sliders_for(self.recipe, self.mission, self._first)
        self._values: dict[str, Any] = {}

    def sliders(self) -> list[Slider]:
        return [slider | {"key": key} for key, slider in self._sliders.items()]

    def origin_of(self, mission: Mission) -> ByHand:
        return ByHand(self.recipe.own_keys(mission))

    def set(self, key: str, value: bool | float) -> None:
        """Move a slider. A value that the mission refuses changes nothing.

        Sliders that then have no effect go, as the wind's does without drag, and their values too.
        """
        if key not in self._sliders:
            raise LanderError(f"has no slider {quoted(key)}", _PANEL)
        values, usual = self._values | {key: value}, self._sliders[key]["usual"]
        if value == usual and (value is False) == (usual is False):
            del values[key]
        with suppress_warnings():  # they were given when the mission was first read
            unchecked = self.recipe.build(values, _PANEL, checked="")
            sliders = sliders_for(self.recipe, unchecked, self._first)
            values = {name: each for name, each in values.items() if name in sliders}
            self.mission = self.recipe.build(values, _PANEL, _BY_HAND)
        self._values, self._sliders = values, sliders_for(self.recipe, self.mission, self._first)

    def config(self) -> str:
        """Return a partial mission of all that was changed, here or by the command's overrides."""
        changes = self.recipe.changed(Overrides(self._values)).changes
        values = merge([layer for layer in changes if layer is not FOR_ENGINE])
        if not values:
            raise LanderError("nothing has been changed", _PANEL, "Move a slider first.")
        return toml_text(values)
