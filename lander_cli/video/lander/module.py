"""The lunar module's artwork. Its body keeps its shape, and its legs reach the box's corners."""

import numpy as np

from lander_cli.video.lander.pen import (
    BLACK,
    BRIGHT_GOLD,
    DARK_GOLD,
    GLASS,
    GOLD,
    SILVER,
    SLATE,
    STEEL,
    WHITE,
    Pen,
    box,
)
from lander_cli.video.scenery.noise import draws
from lander_cli.video.theme import Theme, mix

NATURAL_ASPECT = 4 / 3  # the body is drawn for this box, with x from -1 to 1
_NOZZLE, _THRUSTERS = -0.78, (0.6, 0.46)
_NARROWEST = 1.1  # in a narrower box it is smaller, and does not reach the top


class Module:
    def __init__(self, aspect: float) -> None:
        self._aspect, self._size = aspect, min(1.0, aspect / _NARROWEST)
        across, size = NATURAL_ASPECT * self._size, self._size
        self.nozzle = (_NOZZLE + 1) * size - 1, 0.18 * across
        self.thrusters = _THRUSTERS[0] * across, (_THRUSTERS[1] + 1) * size - 1

    def body(self, theme: Theme) -> Pen:
        pen = Pen(self._aspect, theme, NATURAL_ASPECT, self._size)
        _draw_ascent_stage(pen)
        _draw_descent_stage(pen)
        return pen

    def add_leg(self, pen: Pen, side: int, stroke: float) -> None:
        """Draw a leg whose sole is centred `stroke` above the corner of the box."""
        gold, shine = (GOLD, BRIGHT_GOLD) if side < 0 else (mix(GOLD, DARK_GOLD, 0.3), GOLD)
        foot, sole = self._aspect / (NATURAL_ASPECT * self._size), min(stroke / self._size, 0.7) - 1
        hip, ankle = (0.54 + 0.28 * (foot - 0.54), -0.06), (foot, sole + 0.05)
        # The sleeve keeps its length, and the piston slides into it.
        share = min(0.57 / (hip[1] - ankle[1]), 0.95)
        knee = hip[0] + share * (ankle[0] - hip[0]), hip[1] + share * (ankle[1] - hip[1])
        pen.rod(STEEL, 0.028, 0.54, -0.5, knee[0], knee[1] + 0.03, side=side)
        pen.rod(gold, 0.028, 0.54, 0.0, hip[0], -0.08, side=side)
        pen.trim_rod(gold, 0.028, hip[0], -0.08, 0.54, -0.44, side=side)
        pen.rod(SILVER, 0.036, *knee, *ankle, side=side)
        pen.rod(gold, 0.064, *hip, *knee, side=side)
        pen.trim_rod(shine, 0.018, hip[0] - 0.005, -0.08, knee[0] - 0.01, knee[1] + 0.01, side=side)
        left, right, rim = foot - 0.13, foot + 0.13, sole + 0.07
        pen.shape(gold, left, rim, right, rim, right - 0.05, sole, left + 0.05, sole, side=side)
        pen.trim(shine, *box(left, rim + 0.015, right, rim - 0.01), side=side)


def _draw_descent_stage(pen: Pen) -> None:
    pen.shape(
        SLATE, -0.09, -0.5, 0.09, -0.5, 0.15, -0.64, 0.18, _NOZZLE, -0.18, _NOZZLE, -0.15, -0.64
    )
    pen.trim(STEEL, -0.07, -0.5, -0.02, -0.5, -0.05, _NOZZLE, -0.14, _NOZZLE)
    pen.trim(BLACK, -0.42, -0.5, 0.42, -0.5, 0.3, -0.58, -0.3, -0.58)
    pen.shape(GOLD, *box(-0.55, 0.03, 0.55, -0.53))
    # Three faces of the octagon, in crumpled foil.
    for left, right, foil in (
        (-0.54, -0.22, mix(GOLD, BRIGHT_GOLD, 0.45)),
        (-0.22, 0.22, GOLD),
        (0.22, 0.54, mix(GOLD, DARK_GOLD, 0.55)),
    ):
        pen.trim(foil, *box(left, 0.02, right, -0.52))
        for x, y, shine, *offsets in draws(f"foil {left}", 46, 9).tolist():
            xs = np.clip(
                left + (right - left) * x + 0.16 * np.array(offsets[:3]) - 0.08, left, right
            )
            ys = np.clip(-0.54 * y + 0.2 * np.array(offsets[3:]) - 0.08, -0.52, 0.02)
            facet = mix(foil, BRIGHT_GOLD if shine > 0.5 else DARK_GOLD, abs(shine - 0.5))
            pen.trim(facet, *np.column_stack((xs, ys)).ravel().tolist())
    pen.trim(BLACK, *box(0.26, -0.06, 0.5, -0.34))
    pen.trim(WHITE, *box(0.3, -0.12, 0.46, -0.26))
    for stripe in (-0.12, -0.176, -0.232):
        pen.trim((196, 78, 84), *box(0.3, stripe, 0.46, stripe - 0.028))
    pen.trim((44, 66, 150), *box(0.3, -0.12, 0.37, -0.2))
    pen.trim(BLACK, *box(-0.56, 0.06, 0.56, 0.0))
    pen.trim(DARK_GOLD, *box(-0.09, 0.0, 0.09, -0.52))
    for side in (-1, 1):
        pen.trim_rod(WHITE, 0.016, 0.065, 0.06, 0.065, -0.56, side=side)
    for rung in np.linspace(-0.04, -0.5, 6).tolist():
        pen.trim_rod(WHITE, 0.014, -0.065, rung, 0.065, rung)


def _draw_ascent_stage(pen: Pen) -> None:
    left = -0.2, 0.82, -0.4, 0.68, -0.42, 0.42, -0.5, 0.32, -0.48, 0.12, -0.36, 0.05
    pen.shape(SILVER, *left, 0.4, 0.05, 0.53, 0.12, 0.55, 0.3, 0.42, 0.42, 0.4, 0.68, 0.2, 0.82)
    pen.trim_rod(SILVER, 0.018, 0.28, 0.66, 0.42, 0.88)
    pen.trim(WHITE, 0.33, 0.98, 0.39, 0.86, 0.52, 0.82)
    pen.rod(SILVER, 0.012, -0.3, 0.7, -0.4, 0.98)
    pen.trim(STEEL, *box(-0.14, 0.9, 0.14, 0.76))
    # The tanks bulge unevenly, since the fuel is lighter than the oxidiser.
    pen.trim(
        SILVER, -0.2, 0.8, -0.4, 0.68, -0.42, 0.42, -0.5, 0.32, -0.48, 0.12, -0.36, 0.05, 0, 0.05
    )
    pen.trim(WHITE, -0.2, 0.8, -0.4, 0.68, -0.42, 0.42, -0.2, 0.46)
    pen.trim(SLATE, 0.2, 0.8, 0.4, 0.68, 0.42, 0.42, 0.55, 0.3, 0.53, 0.12, 0.4, 0.05, 0, 0.05)
    pen.trim(STEEL, 0.2, 0.8, 0.4, 0.68, 0.42, 0.42, 0.2, 0.46)
    pen.trim(BLACK, 0.3, 0.32, 0.55, 0.3, 0.53, 0.12, 0.4, 0.05, 0.26, 0.05)
    pen.trim(STEEL, -0.3, 0.26, -0.49, 0.2, -0.48, 0.12, -0.36, 0.05, -0.2, 0.05)
    for side, cheek in ((-1, WHITE), (1, SILVER)):
        pen.trim(
            SLATE, 0, 0.83, 0.19, 0.81, 0.335, 0.62, 0.335, 0.28, 0.2, 0.05, 0, 0.05, side=side
        )
        pen.trim(cheek, 0, 0.82, 0.18, 0.8, 0.32, 0.62, 0.32, 0.29, 0.19, 0.06, 0, 0.06, side=side)
        pen.trim(mix(cheek, SLATE, 0.35), 0.07, 0.72, 0.32, 0.64, 0.32, 0.5, 0.1, 0.36, side=side)
        pen.shape(GLASS, 0.09, 0.67, 0.29, 0.63, 0.115, 0.42, side=side)
        pen.trim((88, 150, 214), 0.11, 0.645, 0.19, 0.63, 0.12, 0.54, side=side)
        x, y = _THRUSTERS
        pen.trim_rod(STEEL, 0.026, 0.4, y + 0.08, x, y, 0.42, y - 0.06, side=side)
        for tip in (-0.14, 0.14):
            pen.trim(SILVER, x, y, x - 0.034, y + tip, x + 0.034, y + tip, side=side)
        pen.trim(SLATE, *box(x - 0.04, y + 0.05, x + 0.04, y - 0.05), side=side)
    pen.trim(SLATE, *box(-0.115, 0.34, 0.115, 0.06))
    pen.trim(BLACK, *box(-0.09, 0.31, 0.09, 0.08))
    pen.trim(SLATE, *pen.circle(0, 0.88, 0.088))
    pen.trim(WHITE, *pen.circle(-0.008, 0.888, 0.072))
    pen.trim(SLATE, *pen.circle(0, 0.88, 0.02))
