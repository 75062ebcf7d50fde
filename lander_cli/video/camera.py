"""The one transform between the world (metres, y up) and the picture (pixels, y down)."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Camera:
    x: float  # the world point at the picture's centre
    y: float
    scale: float  # pixels in a metre
    width: int
    height: int

    def to_screen(self, x: Any, y: Any) -> tuple[Any, Any]:
        return self.width / 2 + (x - self.x) * self.scale, self.height / 2 - (
            y - self.y
        ) * self.scale

    def to_world(self, column: Any, row: Any) -> tuple[Any, Any]:
        return (
            self.x + (column - self.width / 2) / self.scale,
            self.y - (row - self.height / 2) / self.scale,
        )
