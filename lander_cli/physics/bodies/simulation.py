"""One scene under way: its controls, its bursts, and the frames that are stored."""

from collections import deque
from itertools import accumulate
from math import inf
from types import SimpleNamespace
from typing import Any

import numpy as np

from lander_cli.errors import LanderError, warn
from lander_cli.model.schema import BLOCK_ROWS, BODY, NO_BODY, Event, Frames, Sink, concatenate
from lander_cli.model.verdict import Verdict
from lander_cli.numerics.jit import as_memoryviews
from lander_cli.physics.bodies.autopilot import guide
from lander_cli.physics.bodies.columns import COLUMNS, CONTROLS
from lander_cli.physics.bodies.loop import compiled_advance
from lander_cli.physics.bodies.paddle import rail_of
from lander_cli.physics.bodies.placement import bursting, filled, listed
from lander_cli.physics.bodies.settings import BodiesMission
from lander_cli.physics.bodies.world import Scenery, World
from lander_cli.physics.cues import Cues, are_conditional, due_cue

_STEPS_A_BODY = 2  # its substep, counted in a lander's substeps
_NO_ROW = np.zeros(1)
_CONTROL_NAMES = [control.name for control in CONTROLS]


def scenery_of(mission: BodiesMission) -> Scenery:
    frame_at, ends = mission.sim.frame_at, None
    segments = [(s.x0, s.y0, s.x1, s.y1) for s in mission.segment]
    forces = [
        (frame_at(f.at), inf if f.until is None else frame_at(f.until))  # noqa: RUF005
        + (f.x, f.y, f.radius, f.fx, f.fy, f.outward)
        for f in mission.force
    ]
    if (paddle := mission.paddle) and (rail := rail_of(mission)):
        x = paddle.x or 0.0
        ends = np.array([x - rail.half, rail.y, x + rail.half, rail.y])
    return Scenery(
        (0.0, 0.0, mission.world.width, mission.world.height),
        mission.terrain.ground if mission.terrain else None,
        np.array(segments, np.float64).reshape(-1, 4),
        np.array(forces, np.float64).reshape(-1, 8),
        ends,
        paddle.restitution if paddle else 1.0,
    )


class BodiesSimulation:
    verdict: Verdict | None = None

    def __init__(self, mission: BodiesMission, sink: Sink | None = None) -> None:
        self._mission, self._sink, self._scenery = mission, sink, scenery_of(mission)
        self._rail, self._last_frame = rail_of(mission), mission.sim.last_frame
        self._frame, self._controls = 0, dict.fromkeys(_CONTROL_NAMES, 0.0)
        self._stored: list[Frames] = []
        self._stored_rows = 0
        self._bursts = deque(sorted(self._schedule()))

        for index, force in enumerate(mission.force):
            if mission.sim.frame_at(force.at) >= self._last_frame:
                warn(f"force {index + 1} (at = {force.at:g}) comes after sim.max_time")

        first = len(mission.body) + sum(fill.count for fill in mission.fill)
        changes, frames_lived = [], first * self._last_frame
        for start, index, stop in self._bursts:
            count = mission.burst[index].count
            changes += [(start, count), (stop, -count)]
            frames_lived += count * (min(stop, self._last_frame) - start)
        most = max(accumulate((change for _, change in sorted(changes)), initial=first))
        steps = _STEPS_A_BODY * mission.sim.substeps * (frames_lived + self._last_frame)
        compiled_advance.expect(steps)

        self._world = World(mission.sim, mission.physics, self._scenery, most)
        self._world.add(listed(mission))
        for index, fill in enumerate(mission.fill):
            self._world.add(filled(fill, mission.seed, f"fill {index}"))
        self._set_off_bursts()

    @property
    def frame(self) -> int:
        return self._frame

    @property
    def ended(self) -> bool:
        paddle = self._mission.paddle
        missed = paddle is not None and paddle.end_on_miss and self._world.misses > 0
        return missed or self._frame >= self._last_frame

    def row(self) -> dict[str, Any]:
        """Return the row of the body with the lowest number."""
        return {name: values[0].item() for name, values in self._rows(1).items()}

    def present(self) -> Frames:
        return self._rows()

    def sensed(self) -> dict[str, Any]:
        return self.row() | {"bodies": SimpleNamespace(**self._world.rows())}

    def advance(self, cues: Cues | None, until: int) -> None:
        sim, push, world = self._mission.sim, self._mission.push, self._world
        while not self.ended and self._frame < until:
            before, self._controls = self._controls, self._control(cues)
            # A replay needs every change of the controls, so such a frame is always stored.
            if self._frame % sim.record_every == 0 or self._controls != before:
                self._store()
            move, strength, x, y = self._controls.values()
            world.push(x, y, push.radius or 0.0, strength * (push.force or 0.0))
            travel = self._rail.travel(world.paddle_x, move) if self._rail else 0.0
            try:
                world.step(self._frame, travel * sim.rate)
            except LanderError as error:
                where = f"mission {self._mission.name}"
                raise LanderError(error.cause, where, error.remedy) from None
            self._frame += 1
            world.expire(self._frame)
            self._set_off_bursts()

    def frames(self) -> Frames:
        return concatenate([*self._stored, self._rows()])

    def events(self) -> tuple[Event, ...]:
        return ()

    def _schedule(self) -> list[tuple[int, int, int]]:
        """Return each burst's first frame, its index, and the frame from which its bodies are
        gone.
        """
        sim, planned = self._mission.sim, []
        for index, burst in enumerate(self._mission.burst):
            if (start := int(sim.frame_at(burst.at))) > self._last_frame:
                warn(f"burst {index + 1} (at = {burst.at:g}) comes after sim.max_time")
                continue
            life = self._last_frame + 1 if burst.lifetime is None else sim.frame_at(burst.lifetime)
            planned.append((start, index, start + int(life)))
        return planned

    def _set_off_bursts(self) -> None:
        while self._bursts and self._bursts[0][0] == self._frame:
            _, index, stop = self._bursts.popleft()
            burst, seed = self._mission.burst[index], self._mission.seed
            self._world.add(bursting(burst, self._scenery, seed, f"burst {index}"), stop)

    def _control(self, cues: Cues | None) -> dict[str, float]:
        if cues is None:
            assert self._rail is not None
            gravity, world = self._mission.physics.gravity, self._world
            move = guide(self._rail, gravity, world.paddle_x, world.rows()) + 0.0
            return dict.fromkeys(_CONTROL_NAMES, 0.0) | {"move": move}
        if cues.fired[0] == len(cues.frames):
            return self._controls
        row = np.array(list(self.row().values()), np.float64) if are_conditional(cues) else _NO_ROW
        cue = due_cue(as_memoryviews(cues), 0, self._frame, as_memoryviews(row))
        if cue < 0:
            return self._controls
        return dict(zip(_CONTROL_NAMES, (cues.values[cue] + 0.0).tolist(), strict=True))

    def _store(self) -> None:
        self._stored.append(self._rows())
        self._stored_rows += len(self._stored[-1]["t"])
        if self._sink and self._stored_rows >= BLOCK_ROWS:
            self._sink(concatenate(self._stored))
            self._stored, self._stored_rows = [], 0

    def _rows(self, most: int | None = None) -> Frames:
        world = self._world
        own = world.rows(most) if len(world) else {BODY: np.array([NO_BODY], np.int64)}
        shared = {"frame": self._frame, "t": self._frame / self._mission.sim.rate}
        shared |= self._controls | {"paddle_x": world.paddle_x}
        shared |= {"hits": world.hits, "misses": world.misses}
        count = len(own[BODY])
        return {
            c.name: own[c.name] if c.name in own else np.full(count, shared.get(c.name, 0), c.dtype)
            for c in COLUMNS
        }
