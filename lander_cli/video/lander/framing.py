"""Where the camera looks. Both cameras keep the craft and the ground beneath it in view."""

from collections.abc import Sequence
from math import copysign, hypot, tanh

import numpy as np

from lander_cli.numerics.jit import Floats
from lander_cli.video.camera import Camera
from lander_cli.video.lander.track import LanderInstant, LanderTrack
from lander_cli.video.painters import Look
from lander_cli.video.scenery.ground import GroundPainter

# As shares of the view's height.
_GROUND = 0.21  # below the ground under the craft
_HIGHEST = 0.52  # between that ground and the craft, at the top of the flight
_CLOSING = 0.33  # the same, while the camera closes in
_ASIDE = 0.24  # the share of the width by which the craft may be off centre before the camera pans

# The view widens up to three times to hold a ghost, and lets go of one that is far beyond that.
_WIDENING = (1, 3, 4, 10), (1, 3, 3, 1)

# In a tall picture the camera stays nearer to the craft.
_TALL_CLOSING, _TALL_ASIDE, _TALL_NEARER = 0.46, 0.06, 0.7

_USUAL_VIEW = 0.85  # of the picture's height
_NEAR_PADS = 8
_OFFSETS = np.linspace(-1.25, 1.25, 41)  # seconds over which the camera's moves are eased
_WEIGHTS = np.hanning(43)[1:-1] / np.hanning(43).sum()


class LanderFraming:
    """The camera that the look asks for."""

    def __init__(
        self,
        track: LanderTrack,
        ghosts: Sequence[LanderTrack],
        ground: GroundPainter,
        look: Look,
        view: tuple[int, int],
    ) -> None:
        self._last, self._zoom = track.last, look.zoom
        self._follow = (LiveCamera if look.live else FollowCamera)(
            track, ghosts, ground, view, look.tall
        )
        self.goal = self._follow.goal  # the x at which the flight ends, or is likely to
        # Views may have panels of different heights, so their common scale is found without those.
        usual = look.size[0], round(_USUAL_VIEW * look.size[1])
        self._peers = [_Peer(LanderTrack(flight), ghosts, usual) for flight in look.peers]
        self._fixed = None
        if look.camera == "fixed":
            scale = min((peer.fixed_scale for peer in self._peers), default=None)
            self._fixed = fixed_camera(track, ground, view, scale)

    def at(self, state: LanderInstant, after: float) -> Camera:
        if self._fixed:
            return _zoomed(self._fixed, self._zoom, self._last, pull=0.0)
        scale = min((peer.scale_at(state.t + after) for peer in self._peers), default=None)
        camera = self._follow.at(state, after, scale)
        # Zooming in also brings the craft towards the centre, since it then needs more room.
        return _zoomed(camera, self._zoom, state, pull=1 - 1 / max(self._zoom, 1.0))


class _Peer:
    """The scale that one of several views would choose for itself."""

    def __init__(
        self, track: LanderTrack, ghosts: Sequence[LanderTrack], view: tuple[int, int]
    ) -> None:
        ground = GroundPainter(track.mission.terrain, unit=1.0, stripe=1.0)
        self._track, self._follow = track, FollowCamera(track, ghosts, ground, view)
        self.fixed_scale = fixed_camera(track, ground, view).scale

    def scale_at(self, clock: float) -> float:
        state = self._track.at(clock)
        return self._follow.at(state, clock - state.t).scale


def closest_view(track: LanderTrack, view: tuple[int, int]) -> float:
    """Return the metres in the view's height at touchdown."""
    craft = track.mission.craft
    size = max(min(craft.height, 0.7 * hypot(craft.width, craft.height)), 0.75 * craft.width)
    # A point has no size to go by, but its speed limit says what counts as near.
    metres = 5.6 * size or max(4 * track.mission.limits.max_vertical_speed, 16.0)
    return max(metres, 0.01) * max(1.0, view[1] / view[0])


class FollowCamera:
    """Holds still while the craft crosses a wide view, closes in as it comes down, and comes to
    rest on the place where the flight ends."""

    _offsets = _OFFSETS

    def __init__(
        self,
        track: LanderTrack,
        ghosts: Sequence[LanderTrack],
        ground: GroundPainter,
        view: tuple[int, int],
        tall: bool = False,
    ) -> None:
        self._closing, self._aside = (_TALL_CLOSING, _TALL_ASIDE) if tall else (_CLOSING, _ASIDE)
        self._track, self._ghosts, self._ground, self._view = track, ghosts, ground, view
        self._closest = closest_view(track, view) * (_TALL_NEARER if tall else 1.0)
        self.goal = float(self._goals(np.array([track.last.x]))[0])
        self._datum = min(track.mission.ground_height(self.goal), track.last.y)
        self._widest = (float(track.outline[2].max()) - self._datum) / _HIGHEST

    def at(self, state: LanderInstant, after: float, scale: float | None = None) -> Camera:
        """Return the camera. A `scale` replaces the one that it would choose."""
        (width, height), radius = self._view, self._track.mission.physics.radius
        times = self._track.jumps.within(state.t + after + self._offsets, state.t)
        xs, ys = self._track.places(times)
        floors = np.minimum(self._ground.heights(xs), ys)
        # Hills that are small beside the craft's height do not move the camera.
        slack = 0.14 * (ys - floors)
        floors -= np.minimum(np.maximum(floors - self._datum, -slack), slack)
        heights = ys - floors
        spans = np.maximum(np.minimum(heights / self._closing, self._widest), heights / _HIGHEST)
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
        span = height / scale if scale else span

        reach, x = self._aside * span * width / height, _eased(goals)
        reach = min(reach, 0.1 * radius) if radius else reach  # so that up stays up
        if (beyond := abs(x - state.x) - reach) > 0:
            lead = reach * (1 + tanh(5 * beyond / reach) / 5)
            x = state.x + copysign(lead, x - state.x)
        return Camera(x, floor + (0.5 - _GROUND) * span, height / span, width, height, radius)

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
        if (target := self._track.mission.terrain.target) is not None:
            pads = pads[target : target + 1]
        pads = pads[np.argsort(abs(pads - self._track.last.x).min(axis=1))[:_NEAR_PADS]]
        inset = np.minimum((pads[:, 1] - pads[:, 0]) / 2, self._closest)
        places = xs[:, None].clip(pads[:, 0] + inset, pads[:, 1] - inset)
        nearest: Floats = places[np.arange(len(xs)), abs(places - xs[:, None]).argmin(axis=1)]
        return nearest

    def _to_hold(self, times: Floats, goals: Floats) -> list[tuple[Floats, Floats]]:
        return [*super()._to_hold(times, goals), (goals, self._ground.heights(goals))]


def _zoomed(camera: Camera, zoom: float, state: LanderInstant, pull: float) -> Camera:
    """Zoom in on the craft, and move the centre this share of the way to it."""
    camera = camera.zoomed(zoom, state.x, state.y)
    return camera._replace(
        x=camera.x + pull * (state.x - camera.x), y=camera.y + pull * (state.y - camera.y)
    )


def _eased(values: Floats) -> float:
    """Return a weighted mean that is exact for equal values, so that a camera at rest is quite
    still.
    """
    return float(values[0] + (values - values[0]) @ _WEIGHTS)


def fixed_camera(
    track: LanderTrack, ground: GroundPainter, view: tuple[int, int], scale: float | None = None
) -> Camera:
    """Return the view that holds the whole flight, at this `scale` if one is given."""
    (_, xs, ys), craft = track.outline, track.mission.craft
    left, right = float(xs.min()), float(xs.max())
    floor = min(float(ground.heights(np.linspace(left, right, 200)).min()), float(ys.min()))
    size, (width, height) = hypot(craft.width, craft.height), view
    middle, radius = (left + right) / 2, track.mission.physics.radius
    if radius:  # the path and the ground under it, as they lie in the picture
        plan = Camera(middle, 0.0, 1.0, 0, 0, radius)
        (across, down), (_, under) = plan.to_screen(xs, ys), plan.to_screen(xs, floor)
        right = float(abs(across).max())
        left, ys, floor = -right, -down, -float(max(down.max(), under.max()))
    span = max(
        (float(ys.max()) + size / 2 - floor) / 0.72,
        (right - left + size) / 0.72 * height / width,
        closest_view(track, view),
    )
    span = height / scale if scale else span
    return Camera(middle, floor + 0.36 * span, height / span, width, height, radius)
