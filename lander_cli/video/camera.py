"""The one transform between the world (metres, y up) and the picture (pixels, y down)."""

from typing import Any, NamedTuple


class Camera(NamedTuple):
    """A view of the world.

    Its methods take numbers or arrays. Pixel (0, 0) spans (0, 0) to (1, 1).
    """

    x: float  # the world point at the centre of the view
    y: float
    scale: float  # pixels in a metre
    width: int
    height: int

    def to_screen(self, x: Any, y: Any) -> tuple[Any, Any]:
        return (
            self.width / 2 + (x - self.x) * self.scale,
            self.height / 2 - (y - self.y) * self.scale,
        )

    def to_world(self, column: Any, row: Any) -> tuple[Any, Any]:
        return (
            self.x + (column - self.width / 2) / self.scale,
            self.y - (row - self.height / 2) / self.scale,
        )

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
