"""What a law of motion offers the search: parameters, and a prediction of single steps.

A law is a measuring instrument, and never simulates a flight. It shares no code with `physics`, on
purpose: an edit to those must not also change the yardstick that it is measured by.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Protocol

from lander_cli.flight.model import Flight
from lander_cli.numerics.jit import Floats, Integers

# Arrays with one entry a step. Parameters may have a further, leading axis of trial values.
Steps = Mapping[str, Any]
ANGLES = ("angle", "heading")
LONGEST_LAG = 3  # frames
MOST_SUBSTEPS = 64  # a frame with more is predicted with this many, and so only approximately
_STANDARD_CONTROLS = ("throttle", "turn", "strafe", "brake", "steer", "handbrake")


def input_of(control: str) -> str:
    """Return a control's name among a step's inputs. An engine may call one `dt` or `gravity`."""
    return control if control in _STANDARD_CONTROLS else f"control {control}"


class Parameter(NamedTuple):
    """One number in a law.

    A `term` is reported when it changes. A `form` tells apart ways to write the same update, and
    counts as the integrator. A `decoy` stands for changes outside the library: if it fits best,
    the term that it resembles is not blamed.
    """

    name: str
    role: Literal["term", "form", "decoy"] = "term"
    key: str = ""  # the mission key that gives its nominal value
    unit: str = ""
    default: float = 0.0
    resembles: str = ""
    uniform: bool = False  # it has the same effect on every step
    habit: bool = False  # a decoy that many programs' laws have from the start


class Law(Protocol):
    """Laws that compare equal have their flights fitted together."""

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that it predicts."""

    @property
    def controls(self) -> tuple[str, ...]: ...

    @property
    def parameters(self) -> tuple[Parameter, ...]: ...

    def constants(self, flight: Flight) -> dict[str, float]:
        """Return what holds for a whole flight, with nominal values that no key gives."""

    def drive(self, flight: Flight) -> dict[str, Floats]:
        """Return every row's controls as they reach the vehicle, and what follows from them."""

    def conditions(self, flight: Flight, rows: Integers) -> dict[str, Floats]:
        """Return further inputs of these steps, and `free`: whether the law holds in them."""

    def increments(self, values: Steps, steps: Steps, substeps: int) -> Steps:
        """Return how much each column changes over each step, with these parameter values."""
