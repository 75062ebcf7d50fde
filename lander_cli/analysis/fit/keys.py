"""The mission keys that are fitted, and the values that each may take."""

from math import inf, nextafter
from typing import NamedTuple, get_type_hints

import numpy as np
from pydantic import TypeAdapter

from lander_cli.errors import LanderError, quoted, suggest
from lander_cli.missions.schema import all_keys, has_key
from lander_cli.missions.values import value_at
from lander_cli.model.settings import Mission, Seconds
from lander_cli.numerics.jit import Floats

_FACTORS = np.geomspace(1e-3, 1e3, 19)
_MOMENTS = 16


class FreeKey(NamedTuple):
    name: str
    start: float
    low: float
    high: float
    rate: float  # frames a second, for a time that acts in whole frames; otherwise 0

    def size(self, value: float) -> float:
        """Return the scale of a change to it, whatever its unit."""
        return max(abs(value), 10.0 / self.rate if self.rate else abs(self.start) or 0.01)

    def ladder(self, duration: float) -> Floats:
        """Return values from all over its range, for flights of up to this many seconds."""
        if self.rate:
            short = np.geomspace(1.0 / self.rate, duration, _MOMENTS // 2)
            times = np.append(np.linspace(0.0, duration, _MOMENTS), short)
            return np.unique(np.round(times * self.rate)) / self.rate
        sizes = (abs(self.start) or 1.0) * _FACTORS
        values = np.concatenate((-sizes, [0.0], sizes))
        if self.high - self.low < inf:
            values = np.append(values, np.linspace(self.low, self.high, 6))
        return np.unique(values[(self.low <= values) & (values <= self.high)])


def free_key(mission: Mission, key: str, rate: float) -> FreeKey:
    """Describe a key, which starts from its value in `mission`, or refuse it."""
    settings, where = type(mission), f"--free: {quoted(key)}"
    outer, _, name = key.rpartition(".")
    table = value_at(mission, outer) if outer else mission
    if not has_key(settings, key):
        raise LanderError("unknown key", where, suggest(key, dict(all_keys(settings))))
    if table is None:
        raise LanderError(f"the mission has no {outer}", where, "Give its keys with --set.")
    field = getattr(type(table), "model_fields", {}).get(name)
    schema = TypeAdapter(field.rebuild_annotation()).json_schema() if field else {}
    schema = schema.get("anyOf", [schema])[0]
    if schema.get("type") != "number" or outer == "sim":
        remedy = "Name a key that can be any number, such as physics.gravity."
        raise LanderError("cannot be fitted", where, remedy)
    low = schema.get("minimum", nextafter(schema.get("exclusiveMinimum", -inf), inf))
    high = schema.get("maximum", nextafter(schema.get("exclusiveMaximum", inf), -inf))
    if (start := getattr(table, name)) is None and not low <= 0.0 <= high:
        raise LanderError("has no value to start from", where, "Give a guess with --set.")
    is_time = get_type_hints(type(table), include_extras=True)[name] in (Seconds, Seconds | None)
    # The optimiser scales its steps by the distance to a bound, so a far one must not count.
    low, high = low if low > -1e5 else -inf, high if high < 1e5 else inf
    return FreeKey(key, start or 0.0, low, high, rate if is_time else 0.0)
