"""The one transform between the world (metres, y up) and the picture (pixels, y down)."""

from typing import Any, NamedTuple

import numpy as np


class Camera(NamedTuple):
    """A view of the world.

    Its methods take numbers or arrays. Pixel (0, 0) spans (0, 0) to (1, 1).
    """

    x: float  # the world point at the centre of the view
    y: float
    scale: float  # pixels in a metre
    width: int
    height: int
    # Of a round body, whose x is an arc and whose y is a height. Up is then the camera's own.
    radius: float | None = None

    @property
    def flat(self) -> "Camera":
        """The same view, were the body not round."""
        return self._replace(radius=None) if self.radius else self

    def to_screen(self, x: Any, y: Any) -> tuple[Any, Any]:
        across = x - self.x
        if self.radius:
            turn, out = across / self.radius, self.radius + y
            across, y = out * np.sin(turn), y - 2 * out * np.sin(turn / 2) ** 2
        return self.width / 2 + across * self.scale, self.height / 2 - (y - self.y) * self.scale

    def to_world(self, column: Any, row: Any) -> tuple[Any, Any]:
        across = (column - self.width / 2) / self.scale
        y = self.y - (row - self.height / 2) / self.scale
        if self.radius:
            out = self.radius + y
            across, y = self.radius * np.arctan2(across, out), np.hypot(across, out) - self.radius
        return self.x + across, y

    def under(self, columns: Any, y: float) -> Any:
        """Return the x at which each column meets the height y, or else that of the body's limb."""
        across = (columns - self.width / 2) / self.scale
        if self.radius:
            across = self.radius * np.arcsin(np.clip(across / max(self.radius + y, 1e-9), -1, 1))
        return self.x + across

    def lean_at(self, x: Any) -> Any:
        """Return the angle in the picture of the local vertical at x, in degrees clockwise."""
        return np.degrees((x - self.x) / self.radius) if self.radius else 0.0

    def sees(self, column: float, row: float, margin: float = 0.0) -> bool:
        """Whether a place in the picture lies within so many pixels of the view."""
        return -margin < column < self.width + margin and -margin < row < self.height + margin

    def zoomed(self, factor: float, x: float, y: float) -> "Camera":
        """Return the camera magnified about a world point, which keeps its place in the picture."""
        pull = 1 - 1 / factor
        return self._replace(
            x=self.x + pull * (x - self.x),
            y=self.y + pull * (y - self.y),
            scale=self.scale * factor,
        )
