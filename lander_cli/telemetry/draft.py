"""A lander flight in the making: its columns so far, and what is to be said of them."""

import numpy as np

from lander_cli.numerics.angles import wrap
from lander_cli.numerics.jit import Floats
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.telemetry.bounces import Bounce
from lander_cli.telemetry.descents import Descent
from lander_cli.telemetry.ground import standing_heights
from lander_cli.telemetry.log import Log
from lander_cli.telemetry.noise import noise_of
from lander_cli.telemetry.touchdown_search import Touchdown

POSITIONS = ("x", "y", "altitude")


class Draft:
    def __init__(
        self, mission: LanderMission, log: Log, touch: Descent | int | None = None
    ) -> None:
        """`touch` is the descent or the flagged row to end at, in place of the hardest."""
        self.mission, self.log, self.touch = mission, log, touch
        self.given = log  # whose heights still count from their own zero
        self.touches: list[Descent | int] = []  # if there are several
        self.bounces: list[Bounce] = []
        self.reasons: tuple[str, ...] = ()  # the limits that the touchdown breaks
        self.columns = dict(log.columns)
        self.derived: list[str] = []
        self.notes = list(log.notes)
        self.t = log.columns["t"]
        self.found: Touchdown | None = None
        self.hovers = False  # the log shows that it ends so
        self.swings = False  # the height does, about its descent
        self.band = 0.0  # how far a reading of the height may be off
        self.moved = False  # whether the ground is elsewhere than at 0
        self.uncertainty: dict[str, float] = {}
        self.worst_case: dict[str, float] = {}
        # Without a mission the ground is unknown, so a lone y can only be the height above it.
        self.height = "y" if "y" in log.columns or log.has_mission else "altitude"
        for name in {"angle", "roll", "pitch"} & self.columns.keys():
            angles = self.columns[name] = self.columns[name].copy()
            beyond = (angles <= -180.0) | (angles > 180.0)
            angles[beyond] = [wrap(angle) for angle in angles[beyond].tolist()]

    def derive(self, name: str, values: Floats, how: str) -> None:
        self.columns[name] = values
        self.derived.append(name)
        self.notes.append(f"{name} {how}")

    def readings(self, position: str) -> Floats:
        """Return a position with NaN wherever the column that it comes from has no reading."""
        sources = (position,) if position in ("x", "cross") else (position, "altitude", "y")
        logged = next((self.log.columns[n] for n in sources if n in self.log.columns), 0.0)
        return np.where(np.isnan(logged), np.nan, self.columns[position])

    def is_exact(self) -> bool:
        """Whether the altitude is no measurement: it is summed from vy, or follows a clean y."""
        logged = self.log.columns
        if "y" not in logged:
            return "altitude" not in logged
        rows = self.log.known("y")
        moves = "altitude" in logged or (self.log.has_mission and np.ptp(self.columns["x"]) > 0.0)
        return bool(moves) and not noise_of(self.t[rows], logged["y"][rows]).size

    def standing(self) -> Floats:
        return standing_heights(self.mission, self.columns, level=not self.log.has_mission)
