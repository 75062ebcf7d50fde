"""The words beside a live picture: what to aim for, and how to read what is drawn."""

from collections.abc import Mapping
from importlib import import_module
from typing import NamedTuple

from lander_cli.model.settings import Mission, setting
from lander_cli.text import number


class Guide(NamedTuple):
    goal: str  # in one sentence
    terms: list[str]  # the limits that it must be reached within
    units: str
    notes: list[str]  # on the handling and the warnings


def guide_for(mission: Mission) -> Guide:
    """Return the guide of the mission's kind, from the module beside its painter."""
    guide: Guide = import_module(f"lander_cli.video.{mission.kind}.guide").guide(mission)
    return guide


def limit_terms(mission: Mission, phrases: Mapping[str, tuple[str, str]]) -> list[str]:
    """Word each limit that is set. `phrases` gives its text, with {} for the value, and unit."""
    return [
        text.format(number(value, unit))
        for name, (text, unit) in phrases.items()
        if (value := setting(mission, f"limits.{name}")) is not None
    ]
