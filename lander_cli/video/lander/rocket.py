"""The artwork of a craft that is taller than it is wide: a rocket that stands on legs."""

import numpy as np

from lander_cli.video.lander import pen as paints
from lander_cli.video.lander.pen import Pen, box
from lander_cli.video.theme import Theme, mix

_RED = (206, 72, 60)


class RocketArt:
    def __init__(self, aspect: float) -> None:
        self._aspect, self._radius = aspect, min(0.6 * aspect, 0.42)
        self._base = -1 + min(0.75 * aspect, 0.4)  # of the tank
        self._shoulder = 1 - min(1.9 * self._radius, 0.7)  # where the nose begins
        self.nozzle = self._base - 0.5 * (self._base + 1), 0.5 * self._radius
        self.thrusters = 1.2 * self._radius, self._shoulder - 0.4 * self._radius

    def body(self, theme: Theme) -> Pen:
        pen, r, base, shoulder = Pen(self._aspect, theme), self._radius, self._base, self._shoulder
        mouth, bell = self.nozzle
        pen.shape(paints.SLATE, -0.25 * r, base, 0.25 * r, base, bell, mouth, -bell, mouth)
        pen.trim(paints.STEEL, -0.2 * r, base, 0, base, -0.1 * r, mouth, -0.4 * r, mouth)
        x, y = self.thrusters
        for side in (-1, 1):
            pen.trim(paints.SLATE, *box(0.9 * r, y + 0.2 * r, x, y - 0.2 * r), side=side)
        rise = np.linspace(0, 1, 12)
        ys = np.append(base, shoulder + rise * (1 - shoulder))
        reach = np.append(r, r * (1 - rise**2.2))

        def strip(left: float, right: float, rows: slice = slice(None)) -> list[float]:
            """Return the outline of the hull between two shares of its radius."""
            xs = np.append(left * reach[rows], right * reach[rows][::-1])
            return list(np.column_stack((xs, np.append(ys[rows], ys[rows][::-1]))).ravel())

        pen.shape(paints.WHITE, *strip(-1, 1))
        band = base + 0.3 * (shoulder - base)
        for left, right, shade in ((-0.94, 0.2, 0.0), (0.2, 0.65, 0.25), (0.65, 0.97, 0.5)):
            pen.trim(mix(paints.WHITE, paints.SLATE, shade), *strip(left, right))
            pen.trim(mix(_RED, paints.BLACK, shade), *strip(left, right, slice(7, None)))
            foil = mix(paints.GOLD, paints.DARK_GOLD, 1.4 * shade)
            pen.trim(foil, *box(left * r, base, right * r, band))
        for height in (base, band, shoulder):
            pen.rod(paints.BLACK, 0.08 * r, -r, height, r, height)
        window = shoulder - min(0.75 * r, 0.3 * (shoulder - base))
        pen.shape(paints.SLATE, *pen.circle(0, window, 0.4 * r))
        pen.trim(paints.GLASS, *pen.circle(0, window, 0.31 * r))
        pen.trim((88, 150, 214), *pen.circle(-0.09 * r, window + 0.09 * r, 0.13 * r))
        return pen

    def add_leg(self, pen: Pen, side: int, stroke: float) -> None:
        """Draw a leg whose sole is centred `stroke` above the corner of the box."""
        r, foot, sole = self._radius, self._aspect, stroke - 1
        hip, ankle = self._base + min(2.2 * r, 0.6), sole + 0.14 * r
        # The sleeve keeps its length, and the piston slides into it.
        share = min(0.6 * (hip + 1) / max(hip - ankle, 1e-3), 0.95)
        knee = r + share * (foot - r), hip + share * (ankle - hip)
        pen.rod(paints.STEEL, 0.09 * r, 0.8 * r, self._base, *knee, side=side)
        pen.rod(paints.SILVER, 0.11 * r, *knee, foot, ankle, side=side)
        pen.rod(paints.GOLD, 0.2 * r, 0.95 * r, hip, *knee, side=side)
        pad = foot - 0.3 * r, ankle, foot + 0.3 * r, ankle, foot + 0.2 * r, sole
        pen.shape(paints.GOLD, *pad, foot - 0.2 * r, sole, side=side)
