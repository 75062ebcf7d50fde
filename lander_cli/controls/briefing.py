"""The mission as a pilot is shown it."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from lander_cli.controls.pilot_guard import current_policy
from lander_cli.controls.rules import params_in_conditions
from lander_cli.errors import nearest, warn
from lander_cli.kinds.settings import Mission


class WatchedParams(dict[str, Any]):
    """A pilot's own copy of `params`, which notes the names that it asks for."""

    asked: set[str]

    def __getitem__(self, name: str) -> Any:
        self.asked.add(name)
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None) -> Any:
        self.asked.add(name)
        return super().get(name, default)

    def pop(self, name: str, *default: Any) -> Any:
        self.asked.add(name)
        return super().pop(name, *default)

    def __contains__(self, name: Any) -> bool:
        self.asked.add(name)
        return super().__contains__(name)

    # Whatever takes all the entries, such as `**params` or a loop, may read any.

    def __iter__(self) -> Iterator[str]:
        self.asked.update(self.keys())
        return super().__iter__()

    def items(self) -> Any:
        self.asked.update(self.keys())
        return super().items()

    def values(self) -> Any:
        self.asked.update(self.keys())
        return super().values()


def briefed(mission: Mission) -> Mission:
    """Return the mission for a pilot. Nothing that it does to its `params` reaches the flight."""
    brief = current_policy().brief
    shown = brief(mission) if brief else mission
    params = WatchedParams(deepcopy(shown.params))
    params.asked = set()
    return shown.model_copy(update={"params": params})


def warn_of_unread_params(shown: Mission) -> None:
    """Warn of each key that the command set or varied, and that nothing has read."""
    assert isinstance(shown.params, WatchedParams)
    asked = shown.params.asked
    for name in current_policy().watched:
        if name not in asked and name not in params_in_conditions(shown):
            match = nearest(name, map(str, asked))
            hint = f". Did you mean params.{match}?" if match else ""
            warn(f"params.{name} is given, but pilot {shown.pilot} never read it{hint}")
