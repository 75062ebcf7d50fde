"""Paints one picture of a swarm."""

from collections import Counter
from functools import lru_cache
from itertools import cycle
from math import log2

import numpy as np

from lander_cli.text import counted
from lander_cli.video.camera import Camera
from lander_cli.video.canvas import Canvas, Decal
from lander_cli.video.hud import Hud
from lander_cli.video.outcomes import success_of
from lander_cli.video.overlay.captions import Line
from lander_cli.video.overlay.panel import Reading, figures
from lander_cli.video.painters import Look, Moment
from lander_cli.video.swarm.cloud import Cloud
from lander_cli.video.swarm.stages import STAGES, SwarmStage
from lander_cli.video.theme import Colour

_TAIL = np.linspace(-0.07, 0.0, 6)  # shares of a usual flight's time
_FADING = np.linspace(0.08, 0.42, len(_TAIL) - 1)[:, None]
_LONGEST_TAIL = 40  # units
_TURN_STEP, _SIZE_STEPS = 6, 10  # craft share pictures: so many degrees apart, and sizes an octave
_MOST_OUTCOMES = 5  # that are counted one by one


class SwarmPainter:
    def __init__(self, cloud: Cloud, look: Look, featured: bool) -> None:
        """If `featured`, the first flight is drawn in front, in a ring of ink."""
        self._cloud, self._look, self._featured = cloud, look, featured
        theme, mission = look.theme, cloud.scene.mission
        self._counts = dict(Counter(cloud.outcomes.tolist()).most_common())
        success = success_of(cloud.scene)
        known = {success: theme.good, "CRASHED": theme.bad}
        spare = cycle((theme.caution, theme.accent, *theme.ghosts))
        self._colours = {outcome: known.get(outcome) or next(spare) for outcome in self._counts}
        self._colour_of = [self._colours[outcome] for outcome in cloud.outcomes.tolist()]
        self._fails = cloud.outcomes != success
        self._members = {name: np.flatnonzero(cloud.outcomes == name) for name in self._counts}
        self._order = np.concatenate([*self._members.values()])  # the rarest outcome is on top
        self._hud = Hud(look, self._readings(0.0), (), choose=False)
        self._hud.show(cloud.scene, (0, 0, 0, 0))
        self.view = self._hud.view
        self._stage: SwarmStage = STAGES[mission.kind](cloud, look, self.view)
        self._tail = _TAIL * float(np.median(cloud.ends - cloud.starts))
        self._decal = lru_cache(maxsize=512)(self._draw_craft)

    def paint(self, canvas: Canvas, moment: Moment) -> None:
        camera = self._stage.paint(canvas, moment.t)
        self._paint_cloud(canvas, camera, moment.t + moment.after)
        theme, total = self._look.theme, len(self._cloud)
        status = [Line(counted(total, "flight"), theme.muted, "note")]
        status += [Line(self._cloud.scene.name, theme.ink)] * self._featured
        for outcome, count in list(self._counts.items())[:_MOST_OUTCOMES]:
            words = f"{outcome.replace('_', ' ').lower()}: {count:,} ({100 * count / total:.3g}%)"
            status.append(Line(words, self._colours[outcome]))
        self._hud.paint(canvas, moment._replace(verdict=0.0), self._readings(moment.t), status, ())

    def _paint_cloud(self, canvas: Canvas, camera: Camera, t: float) -> None:
        poses, unit = self._cloud.at(t + self._tail), self._look.unit
        (xs, ys), (half, up, true_up) = camera.to_screen(poses.x, poses.y), self._stage.size(camera)
        ys += true_up - up
        # A tail is cut short in the picture, or a fast cloud would be all tails.
        lengths = np.hypot(xs[0] - xs[-1], ys[0] - ys[-1])
        shrink = np.minimum(1.0, _LONGEST_TAIL * unit / np.maximum(lengths, 1e-9))
        tails = [place[-1] + shrink * (place - place[-1]) for place in (xs, ys)]
        opacity = _FADING * (poses.stretch[:-1] == poses.stretch[-1]) * (lengths > 1)
        for outcome, members in self._members.items():
            (us, vs), faint = (each[:, members] for each in tails), opacity[:, members]
            ends = [each[faint > 0] for each in (us[:-1], vs[:-1], us[1:], vs[1:])]
            canvas.segments(ends, max(1.0, 0.5 * unit), self._colours[outcome], faint[faint > 0])

        size = round(_SIZE_STEPS * log2(min(half, camera.height / 4)))
        turns = np.rint((poses.angle[-1] + camera.lean_at(poses.x[-1])) / _TURN_STEP)
        places = np.array([xs[-1], ys[-1], turns % (360 // _TURN_STEP)]).T.tolist()
        # A flight that has failed shrinks to a cross, which hides little and is never hidden.
        crossed = self._fails & (self._cloud.ends < t)
        for flight in self._order[~crossed[self._order]].tolist():
            x, y, turn = places[flight]
            self._decal(size, turn, self._colour_of[flight]).lay(canvas, x, y)
        for flight in np.flatnonzero(crossed).tolist():
            x, y, _ = places[flight]
            _cross(unit, self._colour_of[flight], self._look.theme.panel).lay(canvas, x, y + up)
        if self._featured:
            x, y, turn = places[0]
            self._decal(size, turn, self._look.theme.ink).lay(canvas, x, y)
            canvas.ring(x, y, 1.7 * half, max(1.0, unit), self._look.theme.ink)

    def _draw_craft(self, size: int, turn: float, colour: Colour) -> Decal:
        half, angle = 2 ** (size / _SIZE_STEPS), turn * _TURN_STEP
        return Decal(
            1.6 * half + 2, lambda canvas, at: self._stage.draw(canvas, at, half, angle, colour)
        )

    def _readings(self, t: float) -> list[Reading]:
        """Return the time, and how many flights are under way or have ended in each way."""
        ended = self._cloud.ends <= t + 1e-9
        found = [
            Reading("TIME", "TIME s", figures(t, 2, digits=5), "s"),
            Reading("UNDER WAY", "LEFT", f"{(~ended).sum()}"),
        ]
        for outcome, members in list(self._members.items())[:_MOST_OUTCOMES]:
            label, count = outcome.replace("_", " "), ended[members].sum()
            found.append(Reading(label, label, f"{count}", colour=self._colours[outcome]))
        return found


@lru_cache(maxsize=16)
def _cross(unit: float, colour: Colour, edge: Colour) -> Decal:
    def draw(canvas: Canvas, centre: int) -> None:
        ends = centre + max(2.0, 3 * unit) * np.array([[-1, -1], [-1, 1], [1, 1], [1, -1]])
        for width, paint in ((2.8, edge), (1.5, colour)):
            canvas.segments(ends, max(1.0, width * unit), paint)

    return Decal(5 * unit + 3, draw)
