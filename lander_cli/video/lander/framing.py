"""Where the camera looks. Both cameras keep the craft and the ground beneath it in view."""

from collections.abc import Sequence
from math import copysign, hypot, tanh

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.video.camera import Camera
from lander_cli.video.lander.track import State, Track
from lander_cli.video.painters import Look
from lander_cli.video.scenery.ground import GroundPainter

# As shares of the view's height.
_GROUND = 0.21  # below the ground under the craft
_HIGHEST = 0.52  # between that ground and the craft, at the top of the flight
_CLOSING = 0.33  # the same, while the camera closes in
_ASIDE = 0.24  # the share of the width by which the craft may be off centre before the camera pans

# The view widens up to three times to hold a ghost, and lets go of one that is far beyond that.
_WIDENING = (1, 3, 4, 10), (1, 3, 3, 1)

_NEAR_PADS = 8
_OFFSETS = np.linspace(-1.25, 1.25, 41)  # seconds over which the camera's moves are eased
_WEIGHTS = np.hanning(43)[1:-1] / np.hanning(43).sum()


class Framing:
    """The camera that the look asks for."""

    def __init__(
        self,
        track: Track,
        ghosts: Sequence[Track],
        ground: GroundPainter,
        look: Look,
        view: tuple[int, int],
    ) -> None:
        self._last, self._zoom = track.last, look.zoom
        self._follow = (LiveCamera if look.live else FollowCamera)(track, ghosts, ground, view)
        self._fixed = fixed_camera(track, ground, view) if look.camera == "fixed" else None
        self.goal = self._follow.goal  # the x at which the flight ends, or is likely to

    def at(self, state: State, after: float) -> Camera:
        if self._fixed:
            return self._fixed.zoomed(self._zoom, self._last.x, self._last.y)
        return _zoomed_on(self._follow.at(state, after), self._zoom, state)


def closest_view(track: Track, view: tuple[int, int]) -> float:
    """Return the metres in the view's height at touchdown."""
    craft = track.mission.craft
    size = max(craft.height, 0.75 * craft.width)
    # A point has no size to go by, but its speed limit says what counts as near.
    metres = 5.6 * size or max(4 * track.mission.limits.max_vertical_speed, 16.0)
    return max(metres, 0.01) * max(1.0, view[1] / view[0])


class FollowCamera:
    """Holds still while the craft crosses a wide view, closes in as it comes down, and comes to
    rest on the place where the flight ends."""

    _offsets = _OFFSETS

    def __init__(
        self, track: Track, ghosts: Sequence[Track], ground: GroundPainter, view: tuple[int, int]
    ) -> None:
        self._track, self._ghosts, self._ground, self._view = track, ghosts, ground, view
        self._closest = closest_view(track, view)
        self.goal = float(self._goals(np.array([track.last.x]))[0])
        self._datum = min(track.mission.ground_height(self.goal), track.last.y)
        self._widest = (float(track.outline[2].max()) - self._datum) / _HIGHEST

    def at(self, state: State, after: float) -> Camera:
        times, (width, height) = state.t + after + self._offsets, self._view
        xs, ys = self._track.places(times)
        floors = np.minimum(self._ground.heights(xs), ys)
        # Hills that are small beside the craft's height do not move the camera.
        slack = 0.14 * (ys - floors)
        floors -= np.minimum(np.maximum(floors - self._datum, -slack), slack)
        heights = ys - floors
        spans = np.maximum(np.minimum(heights / _CLOSING, self._widest), heights / _HIGHEST)
        spans = own = np.maximum(spans, self._closest)
        goals = self._goals(xs)
        for others, tops in self._to_hold(times, goals):
            needed = np.maximum(
                (tops - floors) / _HIGHEST, abs(others - xs) / 0.36 * height / width
            )
            spans = np.maximum(spans, own * np.interp(needed / own, *_WIDENING))
        floor, span = _eased(floors), _eased(spans)
        # Easing must not lose a craft that passes a cliff or turns round sharply.
        span = max(span, (state.y - floor) / (_HIGHEST + 0.08), (floor - state.y) / (_GROUND / 2))

        reach, x = _ASIDE * span * width / height, _eased(goals)
        if (beyond := abs(x - state.x) - reach) > 0:
            lead = reach * (1 + tanh(5 * beyond / reach) / 5)
            x = state.x + copysign(lead, x - state.x)
        return Camera(x, floor + (0.5 - _GROUND) * span, height / span, width, height)

    def _goals(self, xs: Floats) -> Floats:
        """Return where a craft at each x is going."""
        return np.full(len(xs), self._track.last.x)

    def _to_hold(self, times: Floats, goals: Floats) -> list[tuple[Floats, Floats]]:
        """Return the x and y of what the view widens for."""
        return [ghost.places(times) for ghost in self._ghosts]


class LiveCamera(FollowCamera):
    """For a flight under way: it eases over the past alone, and holds the nearest pad in view."""

    _offsets = 0.6 * (_OFFSETS - _OFFSETS[-1])

    def _goals(self, xs: Floats) -> Floats:
        if not len(pads := self._ground.pads):
            return xs
        pads = pads[np.argsort(abs(pads - self._track.last.x).min(axis=1))[:_NEAR_PADS]]
        inset = np.minimum((pads[:, 1] - pads[:, 0]) / 2, self._closest)
        places = xs[:, None].clip(pads[:, 0] + inset, pads[:, 1] - inset)
        nearest: Floats = places[np.arange(len(xs)), abs(places - xs[:, None]).argmin(axis=1)]
        return nearest

    def _to_hold(self, times: Floats, goals: Floats) -> list[tuple[Floats, Floats]]:
        return [*super()._to_hold(times, goals), (goals, self._ground.heights(goals))]


def _zoomed_on(camera: Camera, zoom: float, state: State) -> Camera:
    """Zoom in on the craft, and bring it towards the centre, since it then needs more room."""
    camera, pull = camera.zoomed(zoom, state.x, state.y), 1 - 1 / max(zoom, 1.0)
    return camera._replace(
        x=camera.x + pull * (state.x - camera.x), y=camera.y + pull * (state.y - camera.y)
    )


def _eased(values: Floats) -> float:
    """Return a weighted mean that is exact for equal values, so that a camera at rest is quite
    still.
    """
    return float(values[0] + (values - values[0]) @ _WEIGHTS)


def fixed_camera(track: Track, ground: GroundPainter, view: tuple[int, int]) -> Camera:
    """Return the view that holds the whole flight."""
    (_, xs, ys), craft = track.outline, track.mission.craft
    left, right = float(xs.min()), float(xs.max())
    floor = min(float(ground.heights(np.linspace(left, right, 200)).min()), float(ys.min()))
    size, (width, height) = hypot(craft.width, craft.height), view
    span = max(
        (float(ys.max()) + size / 2 - floor) / 0.72,
        (right - left + size) / 0.72 * height / width,
        closest_view(track, view),
    )
    return Camera((left + right) / 2, floor + 0.36 * span, height / span, width, height)
