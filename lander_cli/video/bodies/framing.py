"""Where the camera looks: at the whole box or, zoomed in, at the middle of the bodies."""

from lander_cli.model.schema import BODY
from lander_cli.physics.bodies.settings import BodiesMission
from lander_cli.video.bodies.track import BodiesInstant
from lander_cli.video.camera import Camera
from lander_cli.video.painters import Look


class BodiesFraming:
    def __init__(self, mission: BodiesMission, look: Look, view: tuple[int, int]) -> None:
        self._world, self._look, self._view = mission.world, look, view
        peers = (peer.mission for peer in look.peers)
        worlds = [each.world for each in (mission, *peers) if isinstance(each, BodiesMission)]
        self._largest = max(each.width for each in worlds), max(each.height for each in worlds)

    def at(self, state: BodiesInstant) -> Camera:
        """Return the camera. When it follows the bodies, it stops at the walls."""
        world, (width, height), margin = self._world, self._view, 10 * self._look.unit
        fit = min((width - 2 * margin) / self._largest[0], (height - 2 * margin) / self._largest[1])
        scale, centre = fit * self._look.zoom, [world.width / 2, world.height / 2]
        if self._look.camera == "follow" and self._look.zoom > 1 and len(state.bodies[BODY]):
            for axis, (name, pixels) in enumerate((("x", width), ("y", height))):
                play = max(centre[axis] - (pixels / 2 - margin) / scale, 0.0)
                wanted = float(state.bodies[name].mean()) - centre[axis]
                centre[axis] += min(max(wanted, -play), play)
        return Camera(centre[0], centre[1], scale, width, height)
