"""Where the built-in pilots are going: the pad, and the high ground on the way to it."""

from typing import NamedTuple

import numpy as np

from lander_cli.numerics.jit import Entry, Floats, Integers, inlined
from lander_cli.numerics.scalars import greater
from lander_cli.physics.lander.autopilot import Plan
from lander_cli.physics.lander.box import Box
from lander_cli.physics.lander.model import Extras, Model
from lander_cli.physics.lander.pilots import tuned
from lander_cli.physics.lander.settings import LanderMission
from lander_cli.world.ground import Grounds, ground_of, highest_between, segment_at

_DECISIONS_A_SECOND = 10.0
_NO_GAINS = Plan(np.empty(0), 0.0, 0.0, 0.0, 0)[6:]


class Routes(NamedTuple):
    """The routes of many flights. Those with one ground and one pad share a route."""

    # For each flight:
    taken: Integers
    fuels: Floats  # at its start
    # For each route:
    pad_xs: Floats
    pad_ys: Floats
    rooms: Floats
    starts: Integers  # where its part of `ridges` starts
    ridges: Floats
    period: int  # frames between decisions; 0 if no built-in pilot flies
    apollo: int


_NO_NUMBERS, _NO_INDEXES = np.zeros(1), np.zeros(1, np.int64)
NO_ROUTES = Routes(_NO_INDEXES, *[_NO_NUMBERS] * 4, _NO_INDEXES, _NO_NUMBERS, 0, 0)  # type: ignore[call-arg,arg-type]


def routes_for(mission: LanderMission, box: Box, count: int) -> Routes:
    grounds, pads = mission.terrain.grounds, mission.target_pads
    ends = np.empty((2, count))
    if len(pads) == 1:
        ends[0], ends[1] = pads[0]
    else:
        ends.T[:] = [_chosen_pad(mission, x) for x in np.full(count, mission.start.x).tolist()]
    if len(grounds.tops) == count:
        taken, starts = (
            np.arange(count, dtype=np.int64),
            np.append(grounds.starts, grounds.ends[-1]),
        )
    else:
        ends, taken = (
            (ends[:, :1], np.zeros(count, np.int64)) if len(pads) == 1 else _distinct(ends)
        )
        starts = np.arange(ends.shape[1] + 1, dtype=np.int64) * grounds.ends[0]
    period = max(1, int(mission.sim.rate / _DECISIONS_A_SECOND))
    pad_xs, pad_ys, rooms = np.empty((3, ends.shape[1]))
    apollo = int(mission.pilot == "apollo")
    fuels, ridges = np.full(count, mission.start.fuel, np.float64), np.empty(starts[-1])
    routes = Routes(taken, fuels, pad_xs, pad_ys, rooms, starts, ridges, period, apollo)
    _survey(grounds, box, ends[0].copy(), ends[1].copy(), routes)
    return routes


@inlined
def route_of(routes: Routes, flight: int) -> Plan:
    at = routes.taken[flight]
    ridges = routes.ridges[routes.starts[at] : routes.starts[at + 1] - 1]
    pad_x, pad_y, room = float(routes.pad_xs[at]), float(routes.pad_ys[at]), float(routes.rooms[at])
    return Plan(ridges, pad_x, pad_y, room, routes.period, routes.apollo, *_NO_GAINS)


@inlined
def plan_of(
    extras: Extras | None, routes: Routes, flight: int, model: Model, box: Box, delay: float
) -> Plan:
    """Return a flight's route with the gains for its craft. `delay` is in frames."""
    if routes.period == 0:
        return Plan(routes.ridges, 0.0, 0.0, 0.0, 0, 0, *_NO_GAINS)
    return tuned(extras, route_of(routes, flight), model, box, float(routes.fuels[flight]), delay)


def _distinct(ends: Floats) -> tuple[Floats, Integers]:
    distinct, taken = np.unique(ends, axis=1, return_inverse=True)
    return distinct, taken.ravel().astype(np.int64)


def _chosen_pad(mission: LanderMission, x: float) -> tuple[float, float]:
    """Return the nearest pad but the one that the craft stands on, or else the ground below."""
    pads = mission.pads
    if mission.start.on_ground:
        pads = tuple((left, right) for left, right in pads if not left <= x <= right) or pads
    if not pads:
        return x - mission.craft.width - 1.0, x + mission.craft.width + 1.0
    return min(pads, key=lambda pad: max(pad[0] - x, x - pad[1]))


@Entry
def _survey(grounds: Grounds, box: Box, lefts: Floats, rights: Floats, routes: Routes) -> None:
    for at in range(len(lefts)):
        ground, ridges = ground_of(grounds, at), routes.ridges[routes.starts[at] :]
        pad_x, half = (lefts[at] + rights[at]) / 2.0, (rights[at] - lefts[at]) / 2.0
        level = highest_between(ground, pad_x - box.half_width, pad_x + box.half_width)
        routes.pad_xs[at], routes.pad_ys[at] = pad_x, level + box.half_height
        routes.rooms[at] = greater(0.5 * (half - box.half_width), 0.05)
        ys, middle = ground.ys, segment_at(ground, pad_x)
        ridges[middle] = 0.0
        # Every vertex from a segment's far end to the pad's own segment lies on the way.
        highest, before = greater(0.0, ys[middle] - level), ys[:middle]
        for segment in range(len(before) - 1, -1, -1):
            ridges[segment] = highest = greater(highest, before[segment] - level)
        highest, after, beyond = (
            greater(0.0, ys[middle + 1] - level),
            ys[middle + 2 :],
            ridges[middle + 1 :],
        )
        for segment in range(len(after)):
            beyond[segment] = highest = greater(highest, after[segment] - level)
