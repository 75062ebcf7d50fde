"""Paints a lander flight."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lander_cli.flight.record import Flight
from lander_cli.kinds.lander.columns import STATES
from lander_cli.kinds.lander.settings import LanderMission
from lander_cli.numerics.angles import sincos
from lander_cli.video.camera import Camera
from lander_cli.video.poses import state_at

SKY, GROUND, PAD = (6, 8, 18), (120, 120, 126), (90, 220, 130)
GOLD, SILVER, FLAME, TEXT, BAD = (
    (214, 168, 62),
    (200, 204, 212),
    (255, 170, 70),
    (235, 238, 245),
    (240, 80, 70),
)
COLOURS = (SKY, GROUND, PAD, GOLD, SILVER, FLAME, TEXT, BAD)


class LanderPainter:
    def __init__(
        self, flight: Flight, size: tuple[int, int], hud: bool, ghosts: list[Flight]
    ) -> None:
        self._ghosts = ghosts
        assert isinstance(flight.mission, LanderMission)
        self._flight, self._mission, self._size, self._hud = flight, flight.mission, size, hud
        self._font = ImageFont.load_default(max(9, size[1] // 28))

    def paint(self, t: float, after: float) -> Image.Image:
        state, (width, height) = state_at(self._flight.arrays, t), self._size
        craft, ground = self._mission.craft, self._mission.terrain.ground
        span = max(8 * craft.height, 20.0) + 1.5 * max(state["altitude"], 0.0)
        camera = Camera(
            state["x"], state["y"] - 0.45 * state["altitude"], height / span, *self._size
        )
        picture = Image.new("RGB", self._size, SKY)
        draw = ImageDraw.Draw(picture)

        xs = camera.to_world(np.arange(0.0, width + 2, 2), 0)[0]
        columns, rows = camera.to_screen(xs, np.interp(xs, ground.xs, ground.ys))
        outline = zip(columns.tolist(), np.clip(rows, -1, height + 1).tolist(), strict=True)
        draw.polygon([*outline, (width + 2, height + 1), (0, height + 1)], GROUND)
        for pad in self._mission.pads:
            draw.line([camera.to_screen(x, self._mission.ground_height(x)) for x in pad], PAD, 3)

        for ghost in self._ghosts:
            times = ghost.arrays["t"]
            other = state_at(ghost.arrays, min(max(t, times[0]), times[-1]))
            draw.circle(camera.to_screen(other["x"], other["y"]), height / 40, outline=SILVER)

        sin, cos = sincos(state["angle"])
        x, y = camera.to_screen(state["x"], state["y"])
        across = max(craft.width * camera.scale / 2, height / 60)
        up = max(craft.height * camera.scale / 2, height / 80)

        def placed(*points: tuple[float, float]) -> list[tuple[float, float]]:
            return [
                (x + u * across * cos + v * up * sin, y - v * up * cos + u * across * sin)
                for u, v in points
            ]

        if state["accel"] > 0 and not after:
            draw.polygon(placed((-0.2, -0.4), (0.2, -0.4), (0, -1 - 3 * state["throttle"])), FLAME)
        draw.polygon(placed((-0.6, -0.4), (0.6, -0.4), (0.6, 0.2), (-0.6, 0.2)), GOLD)
        draw.polygon(placed((-0.45, 0.2), (0.45, 0.2), (0.3, 1), (-0.3, 1)), SILVER)
        for side in (-1, 1):
            draw.line(placed((0.6 * side, 0), (side, -1)), GOLD, 2)

        if self._hud:
            readouts = "\n".join(
                [
                    f"{name} {state[name]:.2f}"
                    for name in ("t", "altitude", "vy", "vx", "angle", "fuel")
                ]
                + [STATES[int(state["state"])]]
            )
            draw.multiline_text((height / 40, height / 40), readouts, TEXT, self._font)
            if after:
                colour = PAD if self._flight.passed else BAD
                draw.text((width / 2, height / 6), self._flight.outcome, colour, self._font, "mm")
        return picture
