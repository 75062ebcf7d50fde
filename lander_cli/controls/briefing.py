"""The mission as a pilot is shown it."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, TypeVar

import numpy as np

from lander_cli.controls.pilot_guard import PilotPolicy, current_policy
from lander_cli.errors import nearest, warn
from lander_cli.model.settings import KeyTable, Mission
from lander_cli.rules.mission_rules import params_in_conditions

T = TypeVar("T", bound=KeyTable)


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
    """Return the mission for a pilot. Nothing that it does to a key's value reaches the flight."""
    policy = current_policy()
    shown = _detached(policy.brief(mission) if policy.brief else mission)
    params = WatchedParams(shown.params)
    params.asked = policy.asked
    return shown.model_copy(update={"params": params})


def _detached(table: T) -> T:
    """Copy all that can be changed in place. A deep copy would also walk every point and body."""
    copies: dict[str, Any] = {}
    for key, value in vars(table).items():
        if isinstance(value, KeyTable):
            copies[key] = _detached(value)
        elif isinstance(value, dict | list | np.ndarray) or (key == "pads" and _vary(value)):
            copies[key] = deepcopy(value)
    return table.model_copy(update=copies) if copies else table


def _vary(pads: Any) -> bool:
    return bool(pads) and isinstance(pads[0][0], np.ndarray)


def warn_of_unread_params(mission: Mission, policy: PilotPolicy, pilots: str) -> None:
    """Warn of each key that the command set or varied, and that nothing has read."""
    for name in policy.watched:
        if name not in policy.asked and name not in params_in_conditions(mission):
            match = nearest(name, map(str, policy.asked))
            hint = f". Did you mean params.{match}?" if match else ""
            warn(f"params.{name} is given, but {pilots} never read it{hint}")
