"""The units in which a picture gives lengths and speeds."""

SYSTEMS = ("metric", "imperial")
_FOOT, _MILE = 0.3048, 1609.344  # metres
_IMPERIAL = {"m": "ft", "m/s": "ft/s", "m/s²": "ft/s²"}


def converted(value: float, unit: str, system: str) -> tuple[float, str]:
    """Return a metric value in this system, with its unit. Other units are left as they are."""
    if system == "imperial" and unit in _IMPERIAL:
        return value / _FOOT, _IMPERIAL[unit]
    return value, unit


def long_length(metres: float, system: str) -> tuple[float, str]:
    """Return a length in a unit that keeps it within five digits."""
    if system == "metric":
        return (metres / 1000, "km") if metres >= 1e4 else (metres, "m")
    return (metres / _MILE, "mi") if metres >= 99_999 * _FOOT else (metres / _FOOT, "ft")
